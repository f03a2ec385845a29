package sluice.policy.selector;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectorTest {
  private static final Map<String, Object> MESSAGE =
      Map.of(
          "kind",
          "rescue",
          "n",
          7,
          "big",
          Long.MAX_VALUE,
          "x",
          2.5f,
          "yes",
          true,
          "quote",
          "it's",
          "pct",
          "50%_",
          "digits",
          "7");

  /** Unknown is what selects neither way round. */
  private static String truth(String selector) {
    if (Selector.parse(selector).selects(MESSAGE::get)) {
      return "true";
    }
    return Selector.parse("NOT (" + selector + ")").selects(MESSAGE::get) ? "false" : "unknown";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          kind = 'rescue'                       | true
          kind = 'Rescue'                       | false
          KIND = 'rescue'                       | unknown
          kind <> 'other' and n > 6             | true
          quote = 'it''s'                       | true
          n = 7.0                               | true
          n = digits                            | false
          n <> digits                           | false
          digits > 3                            | false
          big = 9223372036854775807             | true
          big > 9223372036854775806             | true
          -9223372036854775808 < n              | true
          n = 0x7 AND n = 07L AND 010 = 8       | true
          x = 25e-1 AND x > .5 AND x < 3.       | true
          1 + 2 * 3 = n                         | true
          (1 + 2) * 3 = n                       | false
          n / 2 = 3 AND n / 2.0 = 3.5           | true
          n - 3 - 2 = 2 AND - - n = +7          | true
          n / 0 = 1                             | unknown
          missing + 1 = 2                       | unknown
          n BETWEEN 7 AND 8                     | true
          n NOT BETWEEN 1 AND 6                 | true
          n BETWEEN 8 AND missing               | false
          missing NOT BETWEEN 1 AND 2           | unknown
          kind IN ('a', 'rescue')               | true
          kind NOT IN ('a')                     | true
          missing NOT IN ('a')                  | unknown
          kind LIKE 'r_s%'                      | true
          kind LIKE 'r.*'                       | false
          kind NOT LIKE '%cu'                   | true
          pct LIKE '__!%!_' ESCAPE '!'          | true
          kind LIKE '%!%%' ESCAPE '!'           | false
          missing LIKE '%'                      | unknown
          missing IS NULL AND kind IS NOT NULL  | true
          yes                                   | true
          yes = TRUE AND NOT FALSE              | true
          missing = 1 OR yes                    | true
          missing = 1 AND n = 8                 | false
          missing = 1 AND yes                   | unknown
          yes OR n = 1 AND n = 2                | true
          NOT n = 7 OR yes                      | true
          """)
  void followsTheSpecification(String selector, String expected) {
    assertThat(truth(selector)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          kind == 'a'              ; compare with = or <> (at character 6)
          kind = "a"               ; single quotes
          a = 1 && b = 2           ; as words
          kind = 'a                ; never closed
          kind =                   ; found the end
          kind = NULL              ; IS NULL
          a = 1 b = 2              ; AND, OR or the end
          1 + 2                    ; expected a condition
          kind > 'a'               ; expected a number
          'a' = 1                  ; expected text
          n IN (1)                 ; text in single quotes
          a LIKE 'x' ESCAPE 'ab'   ; one character
          n = 99999999999999999999 ; in range
          """)
  void saysWhatIsWrong(String selector, String cause) {
    assertThatThrownBy(() -> Selector.parse(selector)).hasMessageContaining(cause);
  }

  @Test
  void depthIsBoundedButLengthIsNot() {
    assertThatThrownBy(() -> Selector.parse("(".repeat(50_000)))
        .hasMessageContaining("levels deep");
    assertThat(truth("1" + "+1".repeat(50_000) + " = 50001")).isEqualTo("true");
    assertThat(truth("n = 0 OR ".repeat(10_000) + "yes")).isEqualTo("true");
  }

  @Test
  void aListOrAPatternReadsItsFieldOnce() {
    String members =
        IntStream.range(0, 10_000).mapToObj(i -> "'" + i + "'").collect(Collectors.joining(","));
    List<String> reads = new ArrayList<>();
    Selector selector =
        Selector.parse("a IN (" + members + ") OR b LIKE '" + "%a".repeat(499) + "b%'");
    assertThat(
            selector.selects(
                name -> {
                  reads.add(name);
                  return "a".repeat(1_000_000);
                }))
        .isFalse();
    assertThat(reads).containsExactly("a", "b");
    assertThatThrownBy(() -> Selector.parse("a LIKE '" + "%".repeat(1001) + "'"))
        .hasMessageContaining("at most 1000 characters");
  }

  @Property(seed = "1")
  void likeAgreesWithARegularExpression(
      @ForAll @Chars({'a', 'b', '%', '_'}) @StringLength(max = 6) String pattern,
      @ForAll @Chars({'a', 'b'}) @StringLength(max = 8) String text) {
    assertThat(Selector.parse("v LIKE '" + pattern + "'").selects(name -> text))
        .isEqualTo(text.matches(pattern.replace("%", ".*").replace("_", ".")));
  }
}
