package sluice.policy.resolve;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.policy.Fixtures.read;
import static sluice.policy.Fixtures.topic;
import static sluice.policy.Fixtures.user;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

class StoredImportanceValidatorTest {
  /** Code 24 stands for importance 7, 30 for 9, 25 for 7 raised by one, and 63 for nothing. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {when: {operation: publish, user: boss}, importance: 7}               | 24 | 7
          {when: {operation: publish, user: boss}, importance: 7}               | 30 | 4
          {when: {operation: publish, user: boss}, importance: 7}               | 25 | 4
          {when: {operation: publish, user: boss, topic: other}, importance: 7} | 24 | 4
          {when: {operation: publish, selector: urgent}, importance: 7}         | 24 | 4
          {when: {operation: publish, not: {user: guest}}, importance: 7}       | 63 | 4
          {when: {operation: publish}, importance: 1}, {when: {operation: publish, user: boss}, importance: 7} | 63 | 1
          """)
  void aCodeCountsOnlyIfThePolicyCouldGiveItToSomeProducerThere(
      String policies, int code, int importance) {
    MessageView stored = StoredMessages.withCode(code);
    PolicyResolver resolver =
        new PolicyResolver(
            read("policies: [" + policies + "]"),
            "",
            Operation.SUBSCRIBE,
            user("crew"),
            topic("t"));

    assertThat(resolver.effectiveSettings(stored).importance).isEqualTo(importance);
  }
}
