package sluice.spi.host;

import java.util.Locale;

/** Makes untrusted text safe to print on one line of a log or terminal. */
public final class Printable {
  private static final int MAX_QUOTED = 80;

  private Printable() {}

  /** Escapes line breaks, terminal controls and invisible formatting characters. */
  public static String line(String text) {
    StringBuilder safe = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      int type = Character.getType(c);
      if (type == Character.CONTROL
          || type == Character.FORMAT
          || type == Character.LINE_SEPARATOR
          || type == Character.PARAGRAPH_SEPARATOR) {
        safe.append(String.format(Locale.ROOT, "\\u%04x", (int) c));
      } else {
        safe.append(c);
      }
    }
    return safe.toString();
  }

  /** The text in quotes, shortened if it is long. */
  public static String quoted(String text) {
    return "'"
        + line(text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text)
        + "'";
  }
}
