package sluice.policy.parser;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.policy.model.Condition;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;

class WorkQueueKeysTest {
  @Test
  void theDefaultsAreThoseOfTheManual() {
    Policy policy = read("policies: {retry: {delay: 1 s}, breaker: true}").policies.get(0);

    assertThat(policy.retry).hasToString("after 1000 ms, times 2.0, up to 300000 ms");
    assertThat(policy.retry.nanosAfter(3)).isEqualTo(MILLISECONDS.toNanos(4000));
    assertThat(policy.retry.nanosAfter(Integer.MAX_VALUE)).isEqualTo(MILLISECONDS.toNanos(300_000));
    assertThat(policy.breaker)
        .hasToString("at 50.0% failures over 10000 ms, a probe every 2000 ms");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      fair: {by: tenant}                                           | false
      fair: {by: tenant, cost: time}                               | true
      fair: {by: tenant, weights: {gold: 3}}                       | true
      guarantee: 2 KB/s                                            | false
      guarantee: 10 %                                              | true
      limit: {rate: 1/s}                                           | false
      limit: {rate: 1/s, per: {property: tenant}}                  | true
      when: {selector: a}, limit: {rate: 1/s}                      | true
      when: {selector: a}, limit: {rate: 1/s, per: client}         | false
      when: {selector: a, operation: publish}, limit: {rate: 1/s}  | false
      when: {not: {older-than: 1 min}}, importance: low            | true
      """)
  void onlySomeSettingsNeedAScheduler(String policy, boolean schedules) {
    assertThat(read("policies: {" + policy + "}").schedules).isEqualTo(schedules);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      fair: {by: t, weights: {a: 0}}                     | at least
      fair: {by: t, weights: {a: 1e9}}                   | a weight is from
      fair: {by: t, cost: cpu}                           | messages, bytes, time
      guarantee: 0%                                      | above 0%
      guarantee: 101%                                    | from 0% to 100%
      retry: 5 s                                         | as in 'retry: {delay: 1 s}'
      retry: {delay: 1 min, max-delay: 1 s}              | shorter than the first delay
      retry: {multiplier: 0.5}                           | at least 1
      breaker: {failures: 0.5}                           | with its sign
      limit: {in-flight: 0}                              | from 1
      limit: {in-flight: 1, max-wait: 1 s}               | counts deliveries
      when: {operation: publish}, pause: true            | is for subscribers
      when: {operation: publish}, guarantee: 5%          | is for subscribers
      when: {operation: publish, older-than: 1 s}        | is for subscribers
      when: {queue: a, older-than: 1 s}, max-delay: 1 s  | cannot depend on 'older-than'
      when: {queue: a}, replace: {by: id, quiet: 1 ms}   | 200 ms
      """)
  void whatIsWrongIsRefusedWithItsLine(String policy, String reason) {
    assertThatThrownBy(() -> read("policies:\n  - {" + policy + "}"))
        .hasMessageStartingWith("qos.yaml:2: ")
        .hasMessageContaining(reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      a: {json: order.customer}       | json order.customer
      a: {json: '$.lines[0].sku'}     | json lines.0.sku
      a: {xml: /order/ship-to/@id}    | xml order/ship-to/@id
      """)
  void aFieldHasAPath(String field, String path) {
    assertThat(read("fields: {" + field + "}").fields.get("a")).hasToString(path);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      a: order.customer               | give one path
      a: {json: a, xml: a}            | give one path
      a: {json: 'lines[*].sku'}       | keys and indexes
      a: {xml: //customer}            | from the root
      a: {xml: 'soap:Body'}           | without a prefix
      my-field: {json: a}             | as in a selector
      JMSType: {json: a}              | does not start with JMS
      """)
  void aWrongFieldIsRefusedWithItsLine(String field, String reason) {
    assertThatThrownBy(() -> read("fields:\n  " + field))
        .hasMessageStartingWith("qos.yaml:2: ")
        .hasMessageContaining(reason);
  }

  /** 2 January 2026 is a Friday. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      days: [sat, Sunday]                | 2026-01-02T23:59:00Z | false
      days: [sat, Sunday]                | 2026-01-03T00:00:00Z | true
      days: [sat, Sunday]                | 2026-01-04T23:59:00Z | true
      days: [sat, Sunday]                | 2026-01-05T00:00:00Z | false
      days: fri, during: "09:00-17:00"   | 2026-01-02T12:00:00Z | true
      days: fri, during: "09:00-17:00"   | 2026-01-03T12:00:00Z | false
      days: fri, during: "22:00-06:00"   | 2026-01-02T03:00:00Z | false
      days: fri, during: "22:00-06:00"   | 2026-01-02T23:00:00Z | true
      days: fri, during: "22:00-06:00"   | 2026-01-03T03:00:00Z | true
      days: fri, during: "22:00-06:00"   | 2026-01-03T23:00:00Z | false
      """)
  void aNightBelongsToTheDayOnWhichItBegins(String condition, Instant now, boolean holds) {
    Condition read = read("conditions: {a: {zone: UTC, " + condition + "}}").conditions.get(0);

    assertThat(read.hours.get(0).include(now)).isEqualTo(holds);
  }

  private static PolicySnapshot read(String yaml) {
    return PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(yaml.getBytes(UTF_8)));
  }
}
