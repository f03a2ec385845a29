package sluice.policy.parser;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses numbers with units: sizes, rates, times and percentages. For bad text, each method throws
 * IllegalArgumentException with the likely fix.
 */
public final class UnitParser {
  private static final Pattern QUANTITY =
      Pattern.compile(
          "\\+?((?:\\d[\\d_]*+(?:\\.\\d*+)?|\\.\\d++)(?:[eE][+-]?\\d{1,3})?)\\s*+(.*)",
          Pattern.DOTALL);
  private static final Pattern DATA = Pattern.compile("(?i)(?:([kmg])(i?))?(b|bits?|bytes?)");
  private static final Pattern PER_TIME = Pattern.compile("(?i)(.*?)\\s*(?:/|\\bper\\b)\\s*(\\w+)");
  private static final double LARGEST = 1e15;

  private UnitParser() {}

  public static double bytesPerSecond(String text) {
    Matcher quantity = quantity(text, "930 KB/s");
    String unit = quantity.group(2);
    String example =
        quantity.group(1) + " KB/s for bytes or " + quantity.group(1) + " kbit/s for bits";
    if (unit.toLowerCase(Locale.ROOT).endsWith("bps") && !unit.endsWith("BPS")) {
      // Mbps is bits by convention, and MBps bytes.
      unit =
          unit.substring(0, unit.length() - 3)
              + (unit.charAt(unit.length() - 3) == 'B' ? "B/s" : "bit/s");
    }
    Matcher per = PER_TIME.matcher(unit);
    Matcher data = DATA.matcher(per.matches() ? per.group(1) : "");
    if (!data.matches()) {
      throw new IllegalArgumentException("a bandwidth needs a clear unit; write " + example);
    }
    if (data.group(3).equals("b")) {
      String scale =
          quantity.group(1)
              + " "
              + per.group(1)
                  .substring(0, per.group(1).length() - 1)
                  .toUpperCase(Locale.ROOT)
                  .replace('I', 'i');
      throw new IllegalArgumentException(
          "a small b could mean bits or bytes; write " + scale + "B/s or " + scale + "bit/s");
    }
    return atLeast(1, "1 B/s", number(quantity) * bytesIn(data) / secondsIn(per.group(2)));
  }

  public static double messagesPerSecond(String text) {
    Matcher quantity = quantity(text, "220/s");
    Matcher per = PER_TIME.matcher(quantity.group(2));
    if (!per.matches() || !per.group(1).matches("(?i)|msgs?|messages?")) {
      throw new IllegalArgumentException(
          "a rate is messages per time, such as 220/s or 10/min; for bytes use 'bandwidth'");
    }
    return atLeast(1 / 86_400.0, "1 a day", number(quantity) / secondsIn(per.group(2)));
  }

  /** A size such as {@code 64 KB}. */
  public static long bytes(String text) {
    Matcher quantity = quantity(text, "64 KB");
    Matcher data = DATA.matcher(quantity.group(2));
    if (!data.matches()) {
      throw new IllegalArgumentException(
          "a size needs a unit; write " + quantity.group(1) + " B, KB or MB");
    }
    return Math.round(number(quantity) * bytesIn(data));
  }

  static boolean isSize(String text) {
    Matcher quantity = QUANTITY.matcher(text);
    return quantity.matches() && DATA.matcher(quantity.group(2)).matches();
  }

  static double seconds(String text) {
    Matcher quantity = quantity(text, "20 ms");
    return number(quantity) * secondsIn(quantity.group(2));
  }

  /** A time within two bounds, which are spelled as in a file. */
  public static long nanosBetween(String text, String least, String most) {
    double seconds = seconds(text);
    if (seconds < seconds(least) || seconds > seconds(most)) {
      throw new IllegalArgumentException("write a time from " + least + " to " + most);
    }
    return Math.round(seconds * 1e9);
  }

  static double positiveNumber(String text) {
    Matcher quantity = quantity(text, "2");
    if (!quantity.group(2).isEmpty()) {
      throw new IllegalArgumentException("write a plain number");
    }
    return atLeast(1e-6, "0.000001", number(quantity));
  }

  /** A percentage, as a fraction from 0 to 1. */
  static double fraction(String text) {
    Matcher quantity = quantity(text, "90%");
    if (!quantity.group(2).equals("%") || number(quantity) > 100) {
      throw new IllegalArgumentException("write a percentage from 0% to 100%, with its sign");
    }
    return number(quantity) / 100;
  }

  /** As {@link #fraction}, for what can pass 100%. */
  static double percentage(String text) {
    Matcher quantity = quantity(text, "90%");
    if (!quantity.group(2).equals("%")) {
      throw new IllegalArgumentException("write a percentage, with its sign");
    }
    return number(quantity) / 100;
  }

  /** A plain number of either sign. */
  static double number(String text) {
    boolean negative = text.startsWith("-");
    Matcher quantity = quantity(negative ? text.substring(1) : text, "1000");
    if (!quantity.group(2).isEmpty()) {
      throw new IllegalArgumentException("write a plain number");
    }
    return negative ? -number(quantity) : number(quantity);
  }

  static int wholeNumber(String text, int lowest, int highest) {
    if (text.matches("[+-]?\\d{1,10}(\\.0*)?")) {
      long number = new BigDecimal(text).longValue();
      if (number >= lowest && number <= highest) {
        return (int) number;
      }
    }
    throw new IllegalArgumentException("write a whole number from " + lowest + " to " + highest);
  }

  private static Matcher quantity(String text, String example) {
    if (text.matches("(?s)[\\d.]+[,' ]\\d.*")) {
      throw new IllegalArgumentException(
          "a comma or gap in a number could mean decimals or thousands; write 1.5 or 1500");
    }
    Matcher quantity = QUANTITY.matcher(text);
    if (!quantity.matches()) {
      throw new IllegalArgumentException("write a positive number, as in " + example);
    }
    return quantity;
  }

  private static double number(Matcher quantity) {
    double number = Double.parseDouble(quantity.group(1).replace("_", ""));
    if (number > LARGEST) {
      throw new IllegalArgumentException("the number is too large");
    }
    return number;
  }

  private static double atLeast(double lowest, String spelled, double value) {
    if (value < lowest) {
      throw new IllegalArgumentException("it must be at least " + spelled);
    }
    return value;
  }

  private static double bytesIn(Matcher data) {
    String prefix = data.group(1);
    double scale =
        prefix == null
            ? 1
            : Math.pow(
                data.group(2).isEmpty() ? 1000 : 1024,
                "kmg".indexOf(prefix.toLowerCase(Locale.ROOT)) + 1);
    return data.group(3).toLowerCase(Locale.ROOT).startsWith("bit") ? scale / 8 : scale;
  }

  private static double secondsIn(String unit) {
    switch (unit.toLowerCase(Locale.ROOT)) {
      case "ms":
        return 0.001;
      case "s":
      case "sec":
      case "secs":
      case "second":
      case "seconds":
        return 1;
      case "min":
      case "mins":
      case "minute":
      case "minutes":
        return 60;
      case "h":
      case "hour":
      case "hours":
        return 3600;
      default:
        throw new IllegalArgumentException("the units of time are ms, s, min and h, as in 5 s");
    }
  }
}
