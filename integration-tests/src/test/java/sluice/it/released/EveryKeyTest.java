package sluice.it.released;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import sluice.testbed.Reports;

/** {@code every-key.yaml} deserves its name, by the schema of release 0.1.0. */
class EveryKeyTest {
  private final JsonNode schema =
      Reports.parse(Files.readString(Released.FOLDER.resolve("policy.schema.json")));
  private final Set<String> defined = new TreeSet<>();
  private final Set<String> used = new TreeSet<>();

  EveryKeyTest() throws IOException {}

  @Test
  void thePolicyFileUsesEachKeyInEachPlaceThatDefinesOne() throws IOException {
    String text = Files.readString(Released.FOLDER.resolve("every-key.yaml"));
    findDefined("", schema);
    findUsed("", new Load(LoadSettings.builder().build()).loadFromString(text));

    assertThat(defined).contains("/definitions/limit/properties/per/anyOf/1/properties/property");
    assertThat(used).isEqualTo(defined);
  }

  private void findDefined(String pointer, JsonNode node) {
    if (node.path("type").asText().equals("object")) {
      node.path("properties")
          .fieldNames()
          .forEachRemaining(key -> defined.add(pointer + "/properties/" + key));
    }
    node.properties().forEach(each -> findDefined(pointer + "/" + each.getKey(), each.getValue()));
    for (int i = 0; node.isArray() && i < node.size(); i++) {
      findDefined(pointer + "/" + i, node.get(i));
    }
  }

  /** Walks the value along the part of the schema at the pointer. One entry counts as a list. */
  private void findUsed(String pointer, Object value) {
    JsonNode node = schema.at(pointer);
    if (value instanceof List<?> list) {
      list.forEach(entry -> findUsed(pointer, entry));
      return;
    }
    if (!(value instanceof Map<?, ?> mapping) || node.isMissingNode()) {
      return;
    }
    if (node.has("$ref")) {
      findUsed(node.get("$ref").asText().substring(1), value);
    }
    findUsed(pointer + "/items", value);
    for (String choice : List.of("anyOf", "allOf")) {
      for (int i = 0; i < node.path(choice).size(); i++) {
        findUsed(pointer + "/" + choice + "/" + i, value);
      }
    }
    mapping.forEach(
        (key, inner) -> {
          boolean known = node.path("properties").has(key.toString());
          if (known) {
            used.add(pointer + "/properties/" + key);
          }
          findUsed(pointer + (known ? "/properties/" + key : "/additionalProperties"), inner);
        });
  }
}
