package sluice.shaping.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.shaping.spi.Payload;

class FieldFilterTest {
  private static Object shape(boolean keeps, String paths, Object body) throws IOException {
    return new FieldFilter(keeps, List.of(paths.split(" ", -1)))
        .shape(new Payload(body, Map.of()))
        .body();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      true  | a       | {"a": {"x": [1, {"b": 2}]}, "b": 2}       | {"a":{"x":[1,{"b":2}]}}
      true  | a.x c   | {"a": {"x": 1, "y": 2}, "b": 3}           | {"a":{"x":1}}
      true  | a a.x   | {"a": {"x": 1, "y": 2}, "b": 3}           | {"a":{"x":1,"y":2}}
      true  | a.x     | [{"a": [{"x": 1, "y": 2}, 7]}, {"b": 1}]  | [{"a":[{"x":1}]},{}]
      true  | a.x b.x | {"a": "secret", "b": null}                | {"b":null}
      true  | a.x     | {"a.x": 1, "a.y": 2}                      | {"a.x":1}
      true  | a       | {"a": [1, [2]], "a.y": 2}                 | {"a":[1,[2]]}
      false | a.x.p   | {"a.x": {"p": 1}, "a": {"x.p": 2, "q": 3}} | {"a.x":{},"a":{"q":3}}
      false | a.x     | {"a.x.p": 1, "a.xy": 2}                   | {"a.xy":2}
      false | a.x b   | {"a": [7], "b": 0}                        | {"a":[7]}
      false | a.x     | {"x": null, "a": {"x": [1], "y": true}}   | {"x":null,"a":{"y":true}}
      false | b       | {"a": [1.10, 1e400, -0.0, 12345678901234567890123], "b": 0} | {"a":[1.10,1e400,-0.0,12345678901234567890123]}
      false | b       | {"é": "😀", "b": 0}                       | {"é":"😀"}
      false | b       | {"nothing" : "to drop"}                   | {"nothing" : "to drop"}
      """)
  void onlyTheNamedFieldsChange(boolean keeps, String paths, String json, String expected)
      throws IOException {
    assertThat(shape(keeps, paths, json)).isEqualTo(expected);
    assertThat(shape(keeps, paths, json.getBytes(UTF_8))).isEqualTo(expected.getBytes(UTF_8));
  }

  @Test
  void aMapsEntriesAreItsFields() throws IOException {
    assertThat(shape(true, "a b.c", Map.of("a", 1, "b.c", 2L, "d", 3)))
        .isEqualTo(Map.of("a", 1, "b.c", 2L));
    assertThat(shape(false, "a", Map.of("a", 1, "d", 3))).isEqualTo(Map.of("d", 3));
  }

  @Test
  void whatIsNotOneJsonDocumentIsRefusedWithoutBeingQuoted() {
    for (Object body :
        List.of(
            "",
            "7",
            "secret",
            "{\"a\": secret}",
            "{\"a\": [1",
            "{} {}",
            "[".repeat(100_000),
            "{\"b\": \"é\"}".getBytes(ISO_8859_1))) {
      assertThatThrownBy(() -> shape(false, "a", body))
          .isInstanceOf(IOException.class)
          .hasMessageNotContaining("secret");
    }
  }
}
