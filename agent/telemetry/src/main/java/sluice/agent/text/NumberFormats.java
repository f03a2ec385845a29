package sluice.agent.text;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Instant;
import java.util.Map;
import sluice.policy.model.Importance;

/** Formats numbers, durations, sizes and times for people to read. */
public final class NumberFormats {
  private static final MathContext SHOWN = new MathContext(3);
  private static final String[] BYTE_UNITS = {"B", "KB", "MB", "GB", "TB"};

  private NumberFormats() {}

  /** With three significant digits, or all those before the point. */
  public static String number(double value) {
    return value >= 100
        ? String.valueOf(Math.round(value))
        : BigDecimal.valueOf(value).round(SHOWN).stripTrailingZeros().toPlainString();
  }

  public static String duration(long nanos) {
    return nanos < 1_000_000_000
        ? number(Math.rint(nanos / 1e4) / 100) + " ms"
        : number(nanos / 1e9) + " s";
  }

  /** A length of time that may be days, such as that of a run. */
  public static String period(long millis) {
    double seconds = (double) millis / 1000;
    if (seconds < 120) {
      return number(seconds) + " s";
    }
    if (seconds < 2 * 3600) {
      return number(seconds / 60) + " min";
    }
    return seconds < 2 * 86_400
        ? number(seconds / 3600) + " h"
        : number(seconds / 86_400) + " days";
  }

  /** Messages a second, or a minute or an hour if they are rare. */
  public static String rate(double perSecond) {
    if (perSecond == 0 || perSecond >= 0.1) {
      return number(perSecond) + "/s";
    }
    return perSecond * 60 >= 0.9995
        ? number(perSecond * 60) + "/min"
        : number(perSecond * 3600) + "/h";
  }

  /** A level of importance by its name in the policy file, or else as a number. */
  public static String importance(long level) {
    return Importance.NAMED.entrySet().stream()
        .filter(named -> named.getValue() == level)
        .map(Map.Entry::getKey)
        .findFirst()
        .orElse(String.valueOf(level));
  }

  public static String bytes(double bytes) {
    int unit = 0;
    while (bytes >= 999.5 && unit < BYTE_UNITS.length - 1) {
      bytes /= 1000;
      unit++;
    }
    return number(bytes) + " " + BYTE_UNITS[unit];
  }

  public static String time(long epochMillis) {
    return Instant.ofEpochSecond(epochMillis / 1000).toString();
  }
}
