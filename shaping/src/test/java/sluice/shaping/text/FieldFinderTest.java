package sluice.shaping.text;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FieldFinderTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {"a": {"x": [1, {"b": 0}], "b": "acme"}}  | a b    | acme
      {"b": 1, "a": {"b": 2.5}}                 | a b    | 2.5
      {"a": [{"b": 1}, {"b": true}]}            | a 1 b  | true
      {"a": "found", "rest": [[[ broken         | a      | found
      {"a": {"b": {"c": 1}}}                    | a b    | null
      {"a": null}                               | a      | null
      {"x": {"a": 1}}                           | a      | null
      [1]                                       | a      | null
      """)
  void json(String body, String path, String value) throws Exception {
    assertThat(String.valueOf(FieldFinder.inJson(utf8(body), null, List.of(path.split(" ", -1)))))
        .isEqualTo(value);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      <a><x><b>no</b></x><b> a&amp;b </b></a>          | a b     | a&b
      <n:a xmlns:n='u'><n:b n:c='eu'/></n:a>           | a b @c  | eu
      <a><b/><b c='second'/></a>                       | a b @c  | second
      <a c='found'><broken                             | a @c    | found
      <a><b><![CDATA[x]]><i>y</i></b></a>              | a b     | xy
      <x><a><b>1</b></a></x>                           | a b     | null
      """)
  void xml(String body, String path, String value) throws Exception {
    assertThat(String.valueOf(FieldFinder.inXml(utf8(body), null, List.of(path.split(" ", -1)))))
        .isEqualTo(value);
  }

  @Test
  void aLongTextIsReadOnAThreadThatHasBeenInterrupted() throws Exception {
    String body = "{\"first\": \"" + "é€😀".repeat(500) + "\", \"a\": \"€😀\"}";
    Thread.currentThread().interrupt();
    try {
      assertThat(FieldFinder.inJson(utf8(body), UTF_8, List.of("a"))).isEqualTo("€😀");
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @Test
  void bytesSayTheirOwnEncodingAndATextMayKeepAByteOrderMark() throws Exception {
    assertThat(
            FieldFinder.inJson(
                new ByteArrayInputStream("{\"a\": \"é\"}".getBytes(UTF_16)), null, List.of("a")))
        .isEqualTo("é");
    assertThat(
            FieldFinder.inXml(
                utf8("\uFEFF<?xml version='1.0' encoding='UTF-16'?><a>é</a>"), UTF_8, List.of("a")))
        .isEqualTo("é");
  }

  @Test
  void deepDocumentsAndDoctypesAreRefused() {
    assertThatThrownBy(() -> FieldFinder.inJson(utf8("[".repeat(100_000)), null, List.of("1")))
        .hasMessageContaining("nesting depth");
    assertThatThrownBy(() -> FieldFinder.inXml(utf8("<a>".repeat(100_000)), null, List.of("b")))
        .hasMessageContaining("depth");
    assertThatThrownBy(
            () ->
                FieldFinder.inXml(
                    utf8("<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>"), null, List.of("a")))
        .hasMessageContaining("DOCTYPE");
  }

  private static InputStream utf8(String text) {
    return new ByteArrayInputStream(text.getBytes(UTF_8));
  }
}
