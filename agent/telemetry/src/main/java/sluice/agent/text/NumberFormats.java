package sluice.agent.text;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Instant;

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
