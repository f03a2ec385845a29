package sluice.policy.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.policy.Fixtures.effectiveSettings;
import static sluice.policy.Fixtures.read;

import java.time.Instant;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.policy.model.Condition;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.PolicyLinter;

class ConditionsTest {
  private static Condition condition(String yaml) {
    return read("\nconditions: {c: {" + yaml + "}}").conditions.get(0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      metric: cpu, above: 90%                            | 0.91    | 0.9
      Metric: HEAP, above: 10 %, below: 20%              | 0.15    | 0.25
      metric: battery, below: 20%                        | 0.19    | 0.2
      metric: network, interface: eth0, above: 8 Mbit/s  | 1000001 | 1000000
      metric: jmx, bean: "a:*", attribute: A, below: -2.5 | -3     | -2
      """)
  void aBoundIsReadInTheMetricsUnit(String yaml, double meets, double misses) {
    assertThat(condition(yaml).isMetBy(meets)).isTrue();
    assertThat(condition(yaml).isMetBy(misses)).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      during: "22:00-06:00", zone: UTC           | 01-01T22:00 | 01-01T06:00
      during: 22:00 – 6:00, zone: utc            | 01-01T05:59 | 01-01T21:59
      during: 9:00 to 17:00, zone: "+02:00"      | 01-01T07:00 | 01-01T15:00
      during: 18:00-24:00, zone: UTC             | 01-01T23:59 | 01-01T00:00
      during: [1:00-2:00, 3:00-4:00], zone: UTC  | 01-01T03:30 | 01-01T02:30
      during: 9:00-10:00, zone: europe/lisbon    | 07-01T08:30 | 01-01T08:30
      """)
  void hoursFollowTheirZonesWallClock(String yaml, String inside, String outside) {
    var hours = condition(yaml).hours;
    assertThat(hours).anyMatch(span -> span.include(Instant.parse("2030-" + inside + ":00Z")));
    assertThat(hours).noneMatch(span -> span.include(Instant.parse("2030-" + outside + ":00Z")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      hold: 1 s                                        | needs 'metric', 'during' or 'days'
      days: mon-fri                                    | list each day
      days: sat, metric: cpu, above: 5%                | 'days' or a metric
      metric: cpu                                      | needs 'above' or 'below'
      metric: cup, above: 1%                           | unknown metric
      metric: cpu, above: 0.9                          | write a percentage
      metric: cpu, above: 150%                         | write a percentage
      metric: cpu, above: 50%, below: 40%              | no value is both
      metric: cpu, above: 5%, hold: 10                 | units of time
      metric: cpu, above: 5%, hold: 25 h               | at most 24 h
      metric: cpu, above: 5%, zone: UTC                | goes with 'during'
      metric: cpu, above: 5%, interface: eth0          | goes with 'metric: network'
      metric: cpu, above: 5%, during: 1:00-2:00        | not both
      metric: network, above: 930                      | needs a clear unit
      metric: jmx, attribute: A, above: 1              | needs 'bean'
      metric: jmx, bean: Threading, attribute: A, above: 1 | java.lang:type=Threading
      metric: jmx, bean: "a:*", attribute: A, above: 1 KB  | plain number
      metric: utilization, above: 90%                  | needs a rate
      during: 10 pm - 6 am                             | 24-hour clock
      during: 6:00-6:00                                | never or always
      during: 6:00-24:30                               | ends at 24:00
      during: 1:00-2:00, zone: Lisbon                  | Europe/Lisbon
      """)
  void whatIsWrongIsRefusedWithItsLine(String yaml, String cause) {
    assertThatThrownBy(() -> condition(yaml))
        .hasMessageStartingWith("qos.yaml:2: ")
        .hasMessageContaining(cause);
  }

  private static final String SWITCHED =
      """
      conditions:
        busy: {metric: cpu, above: 90%}
        night: {during: 22:00-06:00}
        unused: {during: 1:00-2:00}
      types: {by-day: {not: {condition: night}}}
      policies:
        - {when: {type: by-day}, importance: 2}
        - {when: {topic: a, condition: busy}, importance: 1}
      """;

  @Test
  void aPolicyMatchesWhileItsConditionHolds() {
    PolicySnapshot file = read(SWITCHED);
    assertThat(
            Stream.<Set<String>>of(
                Set.of(), Set.of("night"), Set.of("busy"), Set.of("busy", "night")))
        .map(holding -> effectiveSettings(file.whileHolding(holding), "bob", "a").importance)
        .containsExactly(2, 4, 1, 1);
  }

  @Test
  void oneThatNoPolicyNamesIsPointedOutAndNotInUse() {
    PolicySnapshot file = read(SWITCHED + "capacity: {dispatch: 1 MB/s}");
    assertThat(file.conditionsInUse())
        .map(condition -> condition.name)
        .containsExactly("busy", "night");
    assertThat(PolicyLinter.of(file))
        .map(warning -> warning.location + ": " + warning.message)
        .containsExactly("qos.yaml:4: no policy names this condition");
  }
}
