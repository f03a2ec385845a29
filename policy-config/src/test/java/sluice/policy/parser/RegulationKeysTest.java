package sluice.policy.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.policy.Fixtures.read;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.policy.Fixtures;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.SubscriberCap;
import sluice.policy.resolve.PolicyLinter;

class RegulationKeysTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "{max: 90, per: broker, exempt: high, control: {target: 220/s, min: 10, law: pi, period: 5 s}}",
        "[{MAX: '90', Exempt: 7, control: {target: 13200/min, min: 10}}]"
      })
  void aCapReadsTheSameHoweverItIsTyped(String entry) {
    SubscriberCap cap = read("subscribers: " + entry).caps.get(0);
    assertThat(List.<Object>of(cap.name, cap.max, cap.per, cap.exempt, cap.control.toString()))
        .containsExactly(
            "subscribers",
            90,
            SubscriberCap.Per.BROKER,
            7,
            "[220.0, 10, true, 5000000000, 86400000000000, 60000000000]");
  }

  @Test
  void autoAndTargetsAreRead() {
    PolicySnapshot file =
        read(
            "capacity: {dispatch: AUTO, handlers: auto}\nlinks: {a: {dispatch: auto}}\npolicies: [{target: {p99: 250ms}, guarantee: 1 GB/s}]");
    assertThat(
            List.of(
                file.capacity.dispatch.isAuto(),
                file.capacity.findsHandlers,
                file.links.get(0).dispatch.isAuto()))
        .containsOnly(true);
    assertThat(Fixtures.effectiveSettings(file, "a", "t").targetFrom.targetNanos)
        .isEqualTo(250_000_000L);
  }

  @Test
  void whatOnlyACapUsesIsNotWarnedOf() {
    assertThat(
            PolicyLinter.of(
                read(
                    """
    conditions: {night: {during: "22:00-06:00"}}
    policies: [{when: {user: medic}, importance: high}]
    subscribers: {max: 1, exempt: high, when: {condition: night}}
    """)))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          subscribers: 90                                             | {max: 90}
          subscribers: {per: user}                                    | needs 'max'
          subscribers: {max: -1}                                      | from 0
          subscribers: {max: 1, when: {selector: a}}                  | not messages
          subscribers: {max: 1, when: {operation: publish}}           | is for subscribers
          subscribers: [{max: 1, name: a}, {max: 2, name: a}]         | rename one
          subscribers: {max: 9, per: user, control: {target: 1/s}}    | remove 'per'
          subscribers: {max: 9, control: {target: 220}}               | 220/s
          subscribers: {max: 9, control: {target: 1/s, min: 10}}      | from 1 to 9
          subscribers: {max: 9, control: {target: 1/s, period: 1 ms}} | from 100 ms
          subscribers: {max: 9, control: {target: 1/s, season: 1 s}}  | shorter than the period
          conditions: {full: {metric: scale-out}}                     | needs a forecast
          conditions: {full: {metric: scale-out, above: 1}}           | on or off
          policies: {target: {p95: 1 s}}                              | p99
          policies: {target: {p99: 0 s}}                              | from 1 ms
          policies: {when: {operation: publish}, target: {p99: 1 s}}  | is for subscribers
          """)
  void aSlipIsRefusedWithItsLine(String line, String cause) {
    assertThatThrownBy(() -> read("version: 1\n" + line))
        .hasMessageStartingWith("qos.yaml:2: ")
        .hasMessageContaining(cause);
  }
}
