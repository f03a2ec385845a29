package sluice.shaping.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FieldListerTest {
  @Test
  void listsJsonValuesAtThePathsThatFindThem() throws Exception {
    byte[] json =
        "{\"a\": {\"b\": \"x\", \"n\": 7}, \"list\": [1], \"none\": null, \"ok\": true}"
            .getBytes(UTF_8);

    Map<List<String>, Object> fields = FieldLister.inJson(json, null);

    assertThat(fields)
        .containsOnlyKeys(List.of(List.of("a", "b"), List.of("a", "n"), List.of("ok")));
    for (var field : fields.entrySet()) {
      assertThat(FieldFinder.inJson(new ByteArrayInputStream(json), null, field.getKey()))
          .isEqualTo(field.getValue());
    }
  }

  @Test
  void listsXmlValuesAtThePathsThatFindThem() throws Exception {
    byte[] xml =
        "<o:order xmlns:o='urn:o' id='7'><to> eu </to><to>us</to></o:order>".getBytes(UTF_8);

    Map<List<String>, Object> fields = FieldLister.inXml(xml, UTF_8);

    assertThat(fields).containsOnlyKeys(List.of(List.of("order", "@id"), List.of("order", "to")));
    for (var field : fields.entrySet()) {
      assertThat(FieldFinder.inXml(new ByteArrayInputStream(xml), UTF_8, field.getKey()))
          .isEqualTo(field.getValue());
    }
  }

  @Test
  void aDocumentThatIsCutShortGivesItsStart() {
    assertThat(FieldLister.inJson("{\"a\": 1, \"b\": \"cut".getBytes(UTF_8), UTF_8))
        .containsOnlyKeys(List.of(List.of("a")));
    assertThat(FieldLister.inXml("<a><b>1</b><c>cut".getBytes(UTF_8), UTF_8))
        .containsOnlyKeys(List.of(List.of("a", "b")));
    assertThat(FieldLister.inJson("plain words".getBytes(UTF_8), UTF_8)).isEmpty();
  }
}
