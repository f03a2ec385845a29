package sluice.agent.text;

import java.util.stream.Collectors;

/** Writes names and values that came from clients into a policy file, so that they stay text. */
public final class PolicyText {
  /** A longer name is matched by its start, so that its escaped form fits in a pattern. */
  private static final int LONGEST_NAME = 80;

  private static final String PLAIN = "\\w[\\w.:/@-]*";

  private PolicyText() {}

  /** A YAML string that is read back as that text. It is printable ASCII. */
  public static String quoted(String text) {
    return ascii('"' + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("${", "$${") + '"');
  }

  /**
   * Escapes all but printable ASCII. Inside double quotes YAML undoes the escapes, and in a comment
   * they do no harm.
   */
  public static String ascii(String text) {
    return text.codePoints()
        .mapToObj(
            c ->
                c >= ' ' && c <= '~'
                    ? String.valueOf((char) c)
                    : String.format(c > 0xffff ? "\\U%08x" : "\\u%04x", c))
        .collect(Collectors.joining());
  }

  /**
   * A pattern that matches that name, even where a policy file would read the name as a wildcard or
   * a list.
   */
  public static String patternOf(String name) {
    if (isPlain(name)) {
      return name;
    }
    String start = startOf(name);
    return start
        .codePoints()
        .mapToObj(
            c -> c < 128 && Character.isLetterOrDigit(c) ? String.valueOf((char) c) : escaped(c))
        .collect(Collectors.joining("", "/", start.length() < name.length() ? "(?s:.*)/" : "/"));
  }

  private static String escaped(int c) {
    if (c > ' ' && c < 127) {
      return "\\" + (char) c;
    }
    // The reader refuses curly quotes, and would trim white space.
    return Character.isLetter(c)
        ? new String(Character.toChars(c))
        : String.format(c < 256 ? "\\x%02x" : "\\x{%x}", c);
  }

  /** Whether the name can stand in a pattern as it is. */
  public static boolean isPlain(String name) {
    return name.length() <= LONGEST_NAME && name.matches(PLAIN) && !name.contains("://");
  }

  /** As much of the name as a pattern holds. */
  public static String startOf(String name) {
    return name.substring(
        0,
        name.offsetByCodePoints(0, Math.min(LONGEST_NAME, name.codePointCount(0, name.length()))));
  }
}
