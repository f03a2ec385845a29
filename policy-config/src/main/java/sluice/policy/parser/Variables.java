package sluice.policy.parser;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Replaces {@code ${NAME}} and {@code ${NAME:-default}} in a value of the policy file. It works on
 * the text of one parsed value, so a variable cannot add a key, a list or another variable.
 */
public final class Variables {
  /** This JVM's system properties, and then its environment. */
  public static final Variables OF_THIS_JVM =
      new Variables(name -> System.getProperty(name, System.getenv(name)));

  /** For a file that another JVM will read. Reading stops with {@link UnknownHere} at the first. */
  public static final Variables OF_ANOTHER_JVM = new Variables(null);

  static final String START = "${";
  static final Pattern REFERENCE =
      Pattern.compile("\\$\\{([A-Za-z_][\\w.-]{0,199}+)(?::-([^{}\\n]{0,4000}+))?}");

  private static final String LITERAL = "if this is no variable, double the dollar sign";

  private final @Nullable Function<String, @Nullable String> values;

  private Variables(@Nullable Function<String, @Nullable String> values) {
    this.values = values;
  }

  /** The text as a policy file must spell it, so that it holds no variable. */
  public static String escape(String text) {
    return text.replace(START, "$" + START);
  }

  public static Variables of(Map<String, String> values) {
    return new Variables(values::get);
  }

  /**
   * Replaces each variable in the text.
   *
   * @throws IllegalArgumentException if one is malformed, or is unset and has no default
   */
  Expansion expand(String written) {
    if (values == null) {
      throw new UnknownHere();
    }
    StringBuilder text = new StringBuilder();
    Map<String, String> used = new LinkedHashMap<>();
    Matcher reference = REFERENCE.matcher(written);
    int from = 0;
    for (int at; (at = written.indexOf(START, from)) >= 0; ) {
      if (at > from && written.charAt(at - 1) == '$') {
        text.append(written, from, at).append('{');
        from = at + START.length();
        continue;
      }
      if (!reference.region(at, written.length()).lookingAt()) {
        throw new IllegalArgumentException(
            "a variable is a name in braces, perhaps with :- and a default that has no brace; "
                + LITERAL);
      }
      String name = reference.group(1);
      String fallback = reference.group(2);
      String value = values.apply(name);
      if (value != null && !(value.isEmpty() && fallback != null)) {
        used.put(name, value.trim());
      } else if (fallback != null) {
        value = fallback;
      } else {
        throw new IllegalArgumentException(
            name
                + " is set neither as a system property nor in the environment; set it, or add :-"
                + " and a default; "
                + LITERAL);
      }
      text.append(written, from, at).append(value);
      from = reference.end();
      if (text.length() > FileContent.MAX_BYTES) {
        throw new IllegalArgumentException("with its variables, the value is larger than 2 MiB");
      }
    }
    return new Expansion(written, text.append(written, from, written.length()).toString(), used);
  }

  /** The file has a variable, and only the JVM that will run it knows the value. */
  public static final class UnknownHere extends RuntimeException {
    private UnknownHere() {}
  }
}
