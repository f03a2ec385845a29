package sluice.policy.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.policy.Fixtures.read;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.policy.model.DropAction;
import sluice.policy.model.Policy;
import sluice.policy.model.ReplaceRule;
import sluice.policy.resolve.PolicyLinter;

class DropKeysTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "max-delay: 1500 ms, max-backlog: 1000, replace: per-publisher, on-drop: discard",
        "max_delay: 1.5s, Max-Backlog: '1_000 messages', replace: Per_Publisher, on_drop: DISCARD"
      })
  void theKeysReadTheSameHoweverTheyAreTyped(String keys) {
    Policy policy = read("policies: [{when: {queue: q}, " + keys + "}]").policies.get(0);

    assertThat(
            List.<Object>of(
                policy.maxDelayNanos, policy.maxBacklog.amount, policy.replace, policy.onDrop))
        .containsExactly(1_500_000_000L, 1000L, ReplaceRule.PER_PUBLISHER, DropAction.DISCARD);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      user: a                        | max-delay: 1 s         | starts with a literal
      queue: '>'                     | max-backlog: 5         | starts with a literal
      not: {queue: a}                | replace: per-publisher | starts with a literal
      queue: q                       | max-backlog: 1.5       | a number of messages
      queue: q                       | replace: vehicle       | {by: vehicle}
      queue: q                       | max-delay: 9000 h      | to a year
      queue: q, operation: publish   | max-backlog: 5         | is for subscribers
      queue: q, operation: query     | max-delay: 1 s         | browsing drops nothing
      """)
  void aSlipIsRefusedWithItsLine(String when, String keys, String cause) {
    assertThatThrownBy(() -> read("policies:\n  - {when: {" + when + "}, " + keys + "}"))
        .hasMessageStartingWith("qos.yaml:2: ")
        .hasMessageContaining(cause);
  }

  @Test
  void aRuleThatPicksAQueuesConsumersIsPointedOut() {
    assertThat(PolicyLinter.of(read("policies: [{when: {queue: q, user: a}, max-delay: 1 s}]")))
        .singleElement()
        .extracting(warning -> warning.message)
        .asString()
        .contains("drops nothing");
  }
}
