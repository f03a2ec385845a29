package sluice.policy.text;

/**
 * Wildcard matching in time bounded by the text's length times the pattern's, with no recursion.
 */
public final class Glob {
  /** In a pattern: any run of characters, also none. */
  public static final int ANY_RUN = -1;

  /** In a pattern: exactly one character. */
  public static final int ANY_ONE = -2;

  private final int[] pattern;

  /** Takes code points mixed with {@link #ANY_RUN} and {@link #ANY_ONE}. */
  public Glob(int[] pattern) {
    this.pattern = pattern.clone();
  }

  /** A pattern whose only wildcard is {@code *}. */
  public static Glob withStars(String text) {
    return new Glob(text.codePoints().map(c -> c == '*' ? ANY_RUN : c).toArray());
  }

  public boolean matches(String text) {
    return matches(text, 0, text.length());
  }

  /** Whether the pattern matches all of {@code text} between the two indexes. */
  public boolean matches(String text, int from, int to) {
    int next = 0;
    int at = from;
    // Only the last run ever needs to grow: earlier ones could not help a later mismatch.
    int afterRun = -1;
    int runEnd = from;
    while (at < to) {
      int c = text.codePointAt(at);
      if (next < pattern.length && pattern[next] == ANY_RUN) {
        afterRun = ++next;
        runEnd = at;
      } else if (next < pattern.length && (pattern[next] == ANY_ONE || pattern[next] == c)) {
        next++;
        at += Character.charCount(c);
      } else if (afterRun >= 0) {
        runEnd += Character.charCount(text.codePointAt(runEnd));
        at = runEnd;
        next = afterRun;
      } else {
        return false;
      }
    }
    while (next < pattern.length && pattern[next] == ANY_RUN) {
      next++;
    }
    return next == pattern.length;
  }
}
