package sluice.policy.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class GlobTest {
  private static final int[] LETTERS = {'a', 'a', 'b', 0x1F600};

  static Stream<String> worstPatterns() {
    return Stream.of(
        "*" + "a".repeat(998) + "b",
        "*" + "a".repeat(997) + "b*",
        "*" + "a?".repeat(498) + "b*",
        "*a".repeat(498) + "*b*",
        "a".repeat(999) + "b");
  }

  @ParameterizedTest(name = "pattern {index}")
  @MethodSource("worstPatterns")
  void noCharacterIsReadTwice(String pattern) {
    String text = "a".repeat(100_000);
    long[] reads = {0};
    CharSequence counted =
        new CharSequence() {
          @Override
          public int length() {
            return text.length();
          }

          @Override
          public char charAt(int index) {
            reads[0]++;
            return text.charAt(index);
          }

          @Override
          public CharSequence subSequence(int start, int end) {
            throw new AssertionError("a copy would hide reads");
          }
        };
    int[] compiled =
        pattern.chars().map(c -> c == '*' ? Glob.ANY_RUN : c == '?' ? Glob.ANY_ONE : c).toArray();
    assertThat(new Glob(compiled).matches(counted)).isFalse();
    assertThat(reads[0]).isBetween(1L, 100_000L);
  }

  @Test
  void agreesWithTheDefinitionAcrossWordsAndSurrogates() {
    Random random = new Random(1);
    int matched = 0;
    for (int round = 0; round < 4000; round++) {
      int[] pattern =
          random
              .ints(random.nextInt(round % 2 == 0 ? 8 : 200), 0, 12)
              .map(n -> n < 2 ? Glob.ANY_RUN : n == 2 ? Glob.ANY_ONE : LETTERS[n % 4])
              .toArray();
      StringBuilder text = new StringBuilder();
      for (int c : pattern) {
        int copies =
            c == Glob.ANY_RUN || random.nextInt(pattern.length) == 0 ? random.nextInt(3) : 1;
        for (; copies > 0; copies--) {
          text.appendCodePoint(c < 0 ? LETTERS[random.nextInt(4)] : c);
        }
      }
      boolean expected = byDefinition(pattern, text.codePoints().toArray());
      matched += expected ? 1 : 0;
      assertThat(new Glob(pattern).matches("." + text + ".", 1, text.length() + 1))
          .as("round %d", round)
          .isEqualTo(expected);
    }
    assertThat(matched).isBetween(1000, 3500);
  }

  private static boolean byDefinition(int[] pattern, int[] text) {
    boolean[] ends = new boolean[text.length + 1];
    ends[0] = true;
    for (int c : pattern) {
      boolean[] next = new boolean[ends.length];
      for (int i = 0; i < next.length; i++) {
        next[i] =
            c == Glob.ANY_RUN
                ? ends[i] || (i > 0 && next[i - 1])
                : i > 0 && ends[i - 1] && (c == Glob.ANY_ONE || c == text[i - 1]);
      }
      ends = next;
    }
    return ends[text.length];
  }
}
