package sluice.policy.parser;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PolicyOutlineTest {
  private static PolicyOutline outline(String yaml) {
    PolicyOutline outline = new PolicyOutline();
    PolicyReader.read(
        Path.of("qos.yaml"),
        path -> FileContent.of(yaml.getBytes(UTF_8)),
        Variables.OF_THIS_JVM,
        outline);
    return outline;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          policies: [{name: a}]            | policies: [{name: b}]            | added 'b'; removed 'a'
          policies: [{name: a, window: 1}] | policies: [{name: a, window: 2}] | changed 'a'
          policies: [{name: a, window: 1}] | policies: [{window: 1, name: a}] | no policy or key has changed
          policies: [{name: a}, {name: b}] | policies: [{name: b}, {name: a}] | changed the order of policies
          policies: [{name: a}]            | policies: [{name: a, mode: off}] | removed 'a'
          mode: observe                    | capacity: {send: 1 MB/s}         | changed the keys capacity, mode
          groups: {a: x, b: y}             | groups: {a: y, b: x}             | changed the key groups
          """)
  void saysWhatAnEditHasChanged(String before, String after, String changes) {
    assertThat(outline(after).changesSince(outline(before))).isEqualTo(changes);
  }

  @Test
  void aPolicyWithoutANameIsKnownByItsWhenAndNotItsLine() {
    String policies = "policies:\n- {when: {queue: a}, window: 1}\n- {when: {queue: b}, window: ";

    assertThat(outline("\n\n" + policies + "2}").changesSince(outline(policies + "1}")))
        .isEqualTo("changed the policy at qos.yaml:5");
  }
}
