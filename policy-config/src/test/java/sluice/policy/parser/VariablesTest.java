package sluice.policy.parser;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.policy.Fixtures;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;

class VariablesTest {
  private static final Variables VARIABLES =
      Variables.of(
          Map.of(
              "SITE", "hill",
              "app.rate", "5/s",
              "EMPTY", "",
              "OTHER", "${SITE}",
              "YAML", "a}, {name: b, pause: true\n#",
              "SECRET", "swordfish marlin"));

  private static PolicySnapshot read(String yaml, Variables variables) {
    return PolicyReader.read(
        Path.of("qos.yaml"),
        path -> FileContent.of(yaml.getBytes(UTF_8)),
        variables,
        new PolicyOutline());
  }

  @Test
  void anEscapeNeverBecomesAVariable() {
    String escaped = "$\\uf8f0SECRET\\uF8F1";

    assertThat(read("policies: [{name: \"$${ " + escaped + "\"}]", VARIABLES).policies.get(0).name)
        .doesNotContain("swordfish");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ${SITE}                | hill
          "${SITE}"              | hill
          a-${SITE}-${SITE}      | a-hill-hill
          ${SITE:-base}          | hill
          ${UNSET:-base camp}    | base camp
          ${EMPTY:-base}         | base
          a${EMPTY}${UNSET:-}    | a
          ${OTHER}               | ${SITE}
          $${SITE}               | ${SITE}
          $$${SITE}              | $${SITE}
          "$${ and $$ and $SITE" | ${ and $$ and $SITE
          """)
  void aValueIsExpandedOnce(String written, String name) {
    assertThat(read("policies: [{name: " + written + "}]", VARIABLES).policies.get(0).name)
        .isEqualTo(name);
    assertThat(read("policies:\n- name: " + written, VARIABLES).policies.get(0).name)
        .isEqualTo(name);
  }

  @Test
  void anyKindOfValueCanBeAVariable() {
    Policy policy =
        read(
                "policies: [{limit: {rate: ${app.rate}, in-flight: ${N:-3}}, pause: ${P:-true}}]",
                VARIABLES)
            .policies
            .get(0);

    assertThat(policy.limit).hasToString("5/s and 3 in flight per policy");
    assertThat(policy.pause).isTrue();
  }

  @Test
  void aValueNeverBecomesStructure() {
    assertThat(read("policies: [{name: ${YAML}}]", VARIABLES).policies)
        .singleElement()
        .satisfies(policy -> assertThat(policy.name).startsWith("a}, {name: b"))
        .satisfies(policy -> assertThat(policy.pause).isNull());
  }

  @ParameterizedTest
  @ValueSource(strings = {"${SITE}", "$${SITE}", "${${", "$$${a:-b}$"})
  void escapedTextReadsAsItWas(String text) {
    assertThat(
            read("policies: [{name: '" + Variables.escape(text) + "'}]", VARIABLES)
                .policies
                .get(0)
                .name)
        .isEqualTo(text);
  }

  @Test
  void keysAndCommentsAreLeftAlone() {
    assertThat(read("# ${UNSET}\ngroups: {${UNSET}: a}", VARIABLES).groups)
        .containsOnlyKeys("${UNSET}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ${UNSET}          | UNSET is set neither as a system property nor in the environment
          ${SITE            | double the dollar sign
          ${}               | a variable is a name in braces
          ${UNSET:base}     | a variable is a name in braces
          ${UNSET:-${SITE}} | a default that has no brace
          ${EMPTY}          | has no value, since '${EMPTY}' is empty
          """)
  void aMistakeIsRefusedWithItsLine(String written, String reason) {
    assertThatThrownBy(() -> read("policies:\n- name: " + written, VARIABLES))
        .hasMessageStartingWith("qos.yaml:2: ")
        .hasMessageContaining(reason);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mode: ${SECRET}",
        "version: ${SECRET}",
        "capacity: ${SECRET}",
        "capacity: {dispatch: ${SECRET}}",
        "report: {http: \"${SECRET}\"}",
        "policies: [{importance: ${SECRET}}]",
        "policies: [{when: {link: ${SECRET}}}]",
        "policies: [{when: {selector: a = ${SECRET}}}]",
        "fleet: {brokers: {a: \"tcp://ann:${SECRET}@192.0.2.1:1\"}}"
      })
  void anErrorNamesTheVariableAndNotItsValue(String yaml) {
    assertThatThrownBy(() -> read(yaml, VARIABLES))
        .hasMessageContaining("${SECRET}")
        .hasMessageNotContainingAny("swordfish", "marlin");
  }

  @Test
  void aFileForAnotherJvmIsReadOnlyUpToItsFirstVariable() {
    assertThat(read("mode: observe # ${MODE}", Variables.OF_ANOTHER_JVM).enforced).isFalse();
    assertThatThrownBy(() -> read("mode: ${MODE:-off}", Variables.OF_ANOTHER_JVM))
        .isInstanceOf(Variables.UnknownHere.class);
  }

  @Test
  void anIncludedFileSeesTheJvmsPropertiesAndEnvironment() {
    PolicySnapshot file =
        Fixtures.read(
            Map.of(
                "qos.yaml", "include: ${sluice.test.unset:-team}.yaml",
                "team.yaml", "policies: [{name: ${java.version}}, {name: \"${PATH}\"}]"));

    assertThat(file.policies)
        .map(policy -> policy.name)
        .containsExactly(System.getProperty("java.version"), System.getenv("PATH"));
  }
}
