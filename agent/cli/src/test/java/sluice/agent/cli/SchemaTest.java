package sluice.agent.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.yaml.snakeyaml.Yaml;
import sluice.agent.text.Resources;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;

/** Keeps the JSON Schema in step with the parser. */
class SchemaTest {
  private static final String TEXT = Resources.text("sluice/policy/policy.schema.json");
  private static final Schema SCHEMA =
      SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7).getSchema(TEXT);
  private static final String UNKNOWN = "zzzzzzzz";

  /** The others describe a load. */
  static Stream<Named<String>> policyExamples() throws IOException {
    return ManualTest.examples().stream()
        .filter(example -> !example.getPayload().startsWith("classes:"));
  }

  @ParameterizedTest(name = "example {index}")
  @MethodSource("policyExamples")
  void acceptsTheManualsExamples(String example) {
    assertThat(SCHEMA.validate(example, InputFormat.YAML)).isEmpty();
  }

  @ParameterizedTest(name = "example {index}")
  @MethodSource("policyExamples")
  void acceptsAVariableInPlaceOfAnyValue(String example) {
    Object tree = withVariables(new Yaml().load(example));

    assertThat(SCHEMA.validate(new Yaml().dump(tree), InputFormat.YAML)).isEmpty();
  }

  private static Object withVariables(Object value) {
    if (value instanceof Map<?, ?> mapping) {
      Map<Object, Object> copy = new LinkedHashMap<>();
      mapping.forEach((key, each) -> copy.put(key, withVariables(each)));
      return copy;
    }
    return value instanceof List<?> list
        ? list.stream().map(SchemaTest::withVariables).toList()
        : "${NAME}";
  }

  /** The parser's answer to an unknown word lists those that it knows there. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ?: 1                                             | /properties
      fields: {a: {?: 1}}                              | /properties/fields/additionalProperties/properties
      capacity: {?: 1}                                 | /properties/capacity/properties
      links: {a: {?: 1}}                               | /properties/links/additionalProperties/properties
      links: {a: {when: {?: 1}}}                       | /definitions/linkWhen/properties
      scheduling: {?: 1}                               | /properties/scheduling/properties
      scheduling: {strategy: ?}                        | /properties/scheduling/properties/strategy/enum
      report: {?: 1}                                   | /properties/report/properties
      include: {?: 1}                                  | /properties/include/anyOf/0/anyOf/1/properties
      shapers: {a: {?: 1}}                             | /definitions/shaper/properties
      shapers: {a: {strip: {?: 1}}}                    | /definitions/shaper/properties/strip/anyOf/1/properties
      conditions: {a: {?: 1}}                          | /definitions/condition/properties
      conditions: {a: {metric: ?}}                     | /definitions/condition/properties/metric/enum
      fleet: {?: 1} | /definitions/fleet/properties
      fleet: {brokers: {a: {?: 1}}} | /definitions/fleet/properties/brokers/additionalProperties/anyOf/1/properties
      fleet: {brokers: {a: "tcp://a:1"}, control: {?: 1}} | /definitions/fleet/properties/control/anyOf/1/properties
      fleet: {brokers: {a: "tcp://a:1"}, battery: {?: 1}} | /definitions/fleet/properties/battery/properties
      fleet: {brokers: {a: "tcp://a:1"}, limits: {?: 1}} | /definitions/linkLimit/properties
      fleet: {brokers: {a: "tcp://a:1"}, act: ?} | /definitions/remedy/enum
      fleet: {brokers: {a: "tcp://a:1"}, budgets: {?: 1}} | /definitions/budget/properties
      fleet: {brokers: {a: "tcp://a:1"}, budgets: {capacity: ?}} | /definitions/budget/properties/capacity/enum
      subscribers: {?: 1} | /definitions/cap/properties
          subscribers: {max: 1, per: ?} | /definitions/cap/properties/per/enum
          subscribers: {max: 1, control: {?: 1}} | /definitions/cap/properties/control/properties
          subscribers: {max: 1, control: {target: 1/s, law: ?}} | /definitions/cap/properties/control/properties/law/enum
          policies: {target: {?: 1}} | /definitions/policy/properties/target/properties
          mode: ?                                          | /definitions/mode/anyOf/0/enum
      policies: {?: 1}                                 | /definitions/policy/properties
      policies: {when: {?: 1}}                         | /definitions/when/properties
      policies: {when: {operation: ?}}                 | /definitions/when/properties/operation/anyOf/0/enum
      policies: {limit: {?: 1}}                        | /definitions/limit/properties
      policies: {limit: {rate: 1/s, per: {?: 1}}}      | /definitions/limit/properties/per/anyOf/1/properties
      policies: {fair: {by: a, cost: ?}}               | /definitions/policy/properties/fair/properties/cost/enum
      policies: {retry: {?: 1}}                        | /definitions/policy/properties/retry/anyOf/1/properties
      policies: {breaker: {?: 1}}                      | /definitions/policy/properties/breaker/anyOf/1/properties
      policies: {fair: {?: 1}}                         | /definitions/policy/properties/fair/properties
      policies: {window: {?: 1}}                       | /definitions/policy/properties/window/anyOf/1/properties
      policies: {modifiers: {?: 1}}                    | /definitions/policy/properties/modifiers/properties
      policies: {when: {queue: a}, replace: {?: 1}}    | /definitions/policy/properties/replace/anyOf/1/properties
      policies: {when: {queue: a}, on-drop: ?}         | /definitions/policy/properties/on-drop/enum
      policies: {when: {queue: a}, shape: {?: 1}}      | /definitions/policy/properties/shape/anyOf/1/properties
      """)
  void knowsTheSameWordsAsTheParser(String pattern, String pointer) throws IOException {
    String file = pattern.replace("?", UNKNOWN);
    JsonNode schema = new ObjectMapper().readTree(TEXT);
    // A list of words is the first choice beside a variable.
    JsonNode node =
        schema.requiredAt(
            schema.at(pointer).isMissingNode()
                ? pointer.replace("/enum", "/anyOf/0/enum")
                : pointer);
    List<String> words = new ArrayList<>();
    node.fieldNames().forEachRemaining(words::add);
    if (node.isArray()) {
      node.forEach(word -> words.add(word.asText()));
    }

    Throwable refusal =
        catchThrowable(
            () ->
                PolicyReader.read(
                    Path.of("qos.yaml"), path -> FileContent.of(file.getBytes(UTF_8))));
    assertThat(words)
        .containsExactlyInAnyOrder(
            refusal.getMessage().replaceAll(".*use one of: | [(].*", "").split(", ", -1));
    assertThat(SCHEMA.validate(file, InputFormat.YAML)).isNotEmpty();
  }
}
