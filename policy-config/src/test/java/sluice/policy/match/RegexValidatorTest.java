package sluice.policy.match;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegexValidatorTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "(a{1000}b{1000}c{1000}){40}",
        "a{1000}\\Q\\E{1000}",
        "a{1000}(?i){1000}",
        "(a{1000}[)]){101}",
        "(a{1000}\\)){101}",
        "(a{1000}[^])]){101}",
        "(?P<n>a{1000,}){101}",
        "((a?){100}){100}",
        "(\\b{1000}){3}",
        "(?:(?:|a){50}){50}"
      })
  void whatUnrollsTooFarIsRefused(String source) {
    assertThatThrownBy(() -> RegexValidator.validate(source))
        .hasMessageContaining("counted repeats");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "(?i)\u1C80",
        "(?si:\\x{1c88})",
        "(?i)\\Q\u1C84\\E",
        "(?i)[a-\\x{ffff}]",
        "(?i)[^\\x00-\\x{ffff}]",
        "(?i)[]-\u2000]"
      })
  void whatWouldNeverFinishFoldingIsRefused(String source) {
    assertThatThrownBy(() -> RegexValidator.validate(source)).hasMessageContaining("U+1C80");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "([a-z0-9-]{1,63}\\.){1,20}[\u0432a]{1,255}",
        "(?i)[\\x00-\\x{10ffff}]+",
        "(?i)(\\p{Cyrillic}|\\W|[[:alpha:]\u0430-\u044F.-])+",
        "\u1C80|.*\\x{1000}?.*"
      })
  void usualPatternsPass(String source) {
    assertThat(NamePattern.ofName("/" + source + "/").matches("a.\u0432")).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"(a?){500}", "(?:(?:a|){20}){24}", "(a{0,1000}){99}", "(a*){500}"})
  void theDeepestThatPassFitHalfTheUsualStack(String source) throws Exception {
    FutureTask<Boolean> match =
        new FutureTask<>(() -> NamePattern.ofName("/" + source + "/").matches("aaa"));
    new Thread(null, match, "small", 512 * 1024).start();
    assertThat(match.get()).isTrue();
  }

  @Test
  void aLongCountedRepeatCompilesOnTheSmallestStack() throws Exception {
    FutureTask<Boolean> match =
        new FutureTask<>(() -> NamePattern.ofName("/a{0,1000}/").matches("aaa"));
    new Thread(null, match, "smallest", 1).start();
    assertThat(match.get()).isTrue();
  }

  /** RE2 takes at most one step for each instruction and character. */
  @Test
  void whatPassesHasABoundedProgram() {
    String[] pieces =
        "a b . ( ( (?: ) ) ){30} ){2,200} {900} {0,900} {40,} | * ? \\Q \\E (?i) [ ] [^ \\ \\x41 ^"
            .split(" ", -1);
    Random random = new Random(1);
    int largest = 0;
    for (int round = 0; round < 20_000; round++) {
      StringBuilder source = new StringBuilder();
      random.ints(random.nextInt(12), 0, pieces.length).forEach(i -> source.append(pieces[i]));
      try {
        RegexValidator.validate(source.toString());
        largest = Math.max(largest, Pattern.compile(source.toString()).programSize());
      } catch (IllegalArgumentException | PatternSyntaxException refused) {
        assertThat(refused).hasMessageMatching("its counted repeats.*|error parsing.*");
      }
    }
    assertThat(largest).isBetween(1800, 205_000);
  }
}
