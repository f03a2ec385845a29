package sluice.policy.match;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Rejects regular expressions that would crash or hang RE2/J. That library unrolls counted repeats
 * without a limit, follows operators by recursion for each character of a name, and never finishes
 * folding the case of some letters. Syntax errors are left to the library.
 */
final class RegexValidator {
  private static final int MAX_SIZE = 100_000;
  private static final int MAX_OPERATORS = 2000;

  /** Variants of Cyrillic letters, whose upper case does not lead back to them. */
  private static final int FIRST_UNFOLDABLE = 0x1C80;

  private static final int LAST_UNFOLDABLE = 0x1C88;

  /** The library folds no range that holds all of the letters in its tables. */
  private static final int LAST_FOLDED = 0x1044F;

  private static final int NO_LITERAL = -1;
  private static final Pattern REPEAT =
      Pattern.compile("(?:[*+?]|\\{(\\d{1,9})(?:,(\\d{1,9})?)?\\})\\??");
  private static final Pattern OPENING =
      Pattern.compile("\\((?:\\?P?<\\w*>|\\?([imsU]*)(?:-[imsU]*)?([:)]))?");
  private static final Pattern NAMED_CLASS = Pattern.compile("\\[:\\^?[a-z]*:\\]");
  private static final Pattern ESCAPE =
      Pattern.compile(
          "(?s)\\\\(?:x\\{0*(\\p{XDigit}{1,6})\\}|x(\\p{XDigit}{2})|([0-7]{1,3})|[pP](?:\\{[^}]*\\}|.)|.)");

  /** The size of a part of the expression, with its counted repeats unrolled. */
  private static final class Part {
    long size;
    long operators;

    Part(long size, long operators) {
      this.size = size;
      this.operators = operators;
    }

    void add(Part other) {
      size += other.size;
      operators += other.operators;
      check();
    }

    /**
     * Applies a repeat. Each copy of a plain character consumes a character of the name, so such
     * copies do not add to the recursion depth.
     */
    void repeat(long times) {
      size *= times;
      operators = operators == 0 ? 1 : (operators + 1) * times;
      check();
    }

    private void check() {
      if (size > MAX_SIZE || operators > MAX_OPERATORS) {
        throw new IllegalArgumentException(
            "its counted repeats unroll to more than "
                + (size > MAX_SIZE ? MAX_SIZE + " characters" : MAX_OPERATORS + " operators")
                + "; use * or +");
      }
    }
  }

  private final String source;
  private int at;
  private boolean ignoresCase;

  private RegexValidator(String source) {
    this.source = source;
  }

  /** Checks an expression, and throws IllegalArgumentException with the cause if it is unsafe. */
  static void validate(String source) {
    new RegexValidator(source).group();
  }

  /** Reads a group, up to its closing parenthesis. */
  private Part group() {
    Part whole = new Part(0, 0);
    // A repeat looks back past flags and empty quotations, so those leave this as it is.
    Part last = new Part(0, 0);
    while (at < source.length() && !skip(")")) {
      Matcher repeat = here(REPEAT);
      Matcher opening = here(OPENING);
      if (repeat.lookingAt()) {
        at = repeat.end();
        String most = repeat.group(2) != null ? repeat.group(2) : repeat.group(1);
        last.repeat(most == null ? 1 : Math.max(1, Long.parseLong(most)));
      } else if (skip("\\Q")) {
        while (at < source.length() && !skip("\\E")) {
          checkFolding(plain());
          whole.add(last);
          last = new Part(1, 0);
        }
      } else if (opening.lookingAt()) {
        at = opening.end();
        ignoresCase |= opening.group(1) != null && opening.group(1).contains("i");
        if (!")".equals(opening.group(2))) {
          whole.add(last);
          last = group();
          last.add(new Part(0, 2));
        }
      } else {
        whole.add(last);
        last = atom();
      }
    }
    whole.add(last);
    return whole;
  }

  private Part atom() {
    for (String operator : new String[] {"|", "^", "$", "\\A", "\\z", "\\b", "\\B"}) {
      if (skip(operator)) {
        return new Part(0, 1);
      }
    }
    if (skip("[")) {
      characterClass();
    } else {
      checkFolding(character());
    }
    return new Part(1, 0);
  }

  private void characterClass() {
    skip("^");
    for (int first = at; at < source.length() && (at == first || !skip("]")); ) {
      Matcher named = here(NAMED_CLASS);
      if (named.lookingAt()) {
        at = named.end();
        continue;
      }
      int low = character();
      boolean range =
          low != NO_LITERAL && !source.startsWith("-]", at) && skip("-") && at < source.length();
      checkFolding(low, range ? character() : low);
    }
  }

  private int character() {
    Matcher escape = here(ESCAPE);
    if (!escape.lookingAt()) {
      return plain();
    }
    at = escape.end();
    String hex = escape.group(1) != null ? escape.group(1) : escape.group(2);
    if (hex != null || escape.group(3) != null) {
      return hex != null ? Integer.parseInt(hex, 16) : Integer.parseInt(escape.group(3), 8);
    }
    int letter = escape.group().codePointAt(1);
    if ("pPdDsSwW".indexOf(letter) >= 0) {
      return NO_LITERAL;
    }
    int control = "afnrtv".indexOf(letter);
    return control < 0 ? letter : "\007\f\n\r\t\013".charAt(control);
  }

  private int plain() {
    int c = source.codePointAt(at);
    at += Character.charCount(c);
    return c;
  }

  private void checkFolding(int c) {
    checkFolding(c, c);
  }

  private void checkFolding(int low, int high) {
    if (ignoresCase
        && low <= LAST_UNFOLDABLE
        && high >= FIRST_UNFOLDABLE
        && (low > 'A' || high < LAST_FOLDED)) {
      throw new IllegalArgumentException(
          "(?i) cannot ignore the case of U+1C80 to U+1C88; leave them out of the pattern and its ranges");
    }
  }

  private Matcher here(Pattern pattern) {
    return pattern.matcher(source).region(at, source.length());
  }

  private boolean skip(String text) {
    boolean found = source.startsWith(text, at);
    at += found ? text.length() : 0;
    return found;
  }
}
