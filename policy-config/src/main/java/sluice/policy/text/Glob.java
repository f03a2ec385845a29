package sluice.policy.text;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * A wildcard pattern whose matching reads each character of the text at most once. Both ends are
 * compared in place. What lies between the first {@link #ANY_RUN} and the last is searched with a
 * bit for each of its characters (shift-and), so it never backtracks.
 */
public final class Glob {
  /** In a pattern: any run of characters, also none. */
  public static final int ANY_RUN = -1;

  /** In a pattern: exactly one character. */
  public static final int ANY_ONE = -2;

  private final int[] pattern;

  /** The index of the first {@link #ANY_RUN}, or the pattern's length if it has none. */
  private final int firstRun;

  private final int lastRun;

  /** How many characters stand between the first run and the last. */
  private final int bits;

  private final int words;

  /** Those characters, sorted, each once. */
  private final int[] alphabet;

  /**
   * Bit masks over those positions: for each character of the alphabet a row of the positions that
   * it matches, then a row for any other character, then a row of the positions just before a run.
   */
  private final long[] table;

  /** Takes code points mixed with {@link #ANY_RUN} and {@link #ANY_ONE}. */
  public Glob(int[] pattern) {
    this.pattern = pattern.clone();
    int[] runs = IntStream.range(0, pattern.length).filter(i -> pattern[i] == ANY_RUN).toArray();
    firstRun = runs.length == 0 ? pattern.length : runs[0];
    lastRun = runs.length == 0 ? pattern.length : runs[runs.length - 1];
    bits = (int) Arrays.stream(pattern, firstRun, lastRun).filter(c -> c != ANY_RUN).count();
    words = (bits + Long.SIZE - 1) / Long.SIZE;
    alphabet =
        Arrays.stream(pattern, firstRun, lastRun).filter(c -> c >= 0).sorted().distinct().toArray();
    table = new long[(alphabet.length + 2) * words];
    for (int i = firstRun, bit = 0; i < lastRun; i++) {
      if (pattern[i] == ANY_RUN) {
        continue;
      }
      for (int row = 0; row <= alphabet.length + 1; row++) {
        boolean set =
            row > alphabet.length
                ? pattern[i + 1] == ANY_RUN
                : pattern[i] == ANY_ONE || (row < alphabet.length && alphabet[row] == pattern[i]);
        table[row * words + bit / Long.SIZE] |= set ? 1L << bit : 0;
      }
      bit++;
    }
  }

  /** A pattern whose only wildcard is {@code *}. */
  public static Glob withStars(String text) {
    return new Glob(text.codePoints().map(c -> c == '*' ? ANY_RUN : c).toArray());
  }

  /** About how much of the heap it takes. */
  public long heapBytes() {
    return 104 + 4L * (pattern.length + alphabet.length) + 8L * table.length;
  }

  public boolean matches(CharSequence text) {
    return matches(text, 0, text.length());
  }

  /** Whether the pattern matches all of {@code text} between the two indexes. */
  public boolean matches(CharSequence text, int from, int to) {
    int start = from;
    for (int i = 0; i < firstRun; i++) {
      int c = start < to ? Character.codePointAt(text, start) : ANY_RUN;
      if (!fits(i, c)) {
        return false;
      }
      start += Character.charCount(c);
    }
    if (firstRun == pattern.length) {
      return start == to;
    }
    int end = to;
    for (int i = pattern.length - 1; i > lastRun; i--) {
      int c = start < end ? Character.codePointBefore(text, end) : ANY_RUN;
      if (!fits(i, c)) {
        return false;
      }
      end -= Character.charCount(c);
    }
    return bits == 0 || holdsMiddle(text, start, end);
  }

  /** A negative character is the end of the text. */
  private boolean fits(int place, int c) {
    return c >= 0 && (pattern[place] == c || pattern[place] == ANY_ONE);
  }

  private boolean holdsMiddle(CharSequence text, int from, int to) {
    long[] reached = new long[words];
    int staying = (alphabet.length + 1) * words;
    for (int at = from; at < to; ) {
      int c = Character.codePointAt(text, at);
      at += Character.charCount(c);
      int row = Arrays.binarySearch(alphabet, c);
      int fitting = (row < 0 ? alphabet.length : row) * words;
      long carry = 1;
      for (int word = 0; word < words; word++) {
        long before = reached[word];
        reached[word] =
            (((before << 1) | carry) & table[fitting + word]) | (before & table[staying + word]);
        carry = before >>> (Long.SIZE - 1);
      }
      if ((reached[words - 1] & (1L << (bits - 1))) != 0) {
        return true;
      }
    }
    return false;
  }
}
