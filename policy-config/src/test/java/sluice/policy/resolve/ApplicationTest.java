package sluice.policy.resolve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.policy.Fixtures.read;
import static sluice.policy.Fixtures.topic;
import static sluice.policy.Fixtures.user;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.policy.Fixtures.Sample;
import sluice.policy.parser.PolicyException;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

/** The settings that only an application acts on. */
class ApplicationTest {
  private static EffectiveSettings effectiveSettings(
      String policies, Operation operation, MessageView message) {
    return PolicyResolver.inApplication(
            read("policies: " + policies), "", operation, user("a"), topic("t"))
        .effectiveSettings(message);
  }

  @Test
  void aLimitWithMaxWaitIsForSendsAndAnyOtherForListeners() {
    String policies =
        "[{name: out, limit: {rate: 1/s, max-wait: 2 s}}, {name: in, limit: {concurrent: 3}}]";

    assertThat(effectiveSettings(policies, Operation.PUBLISH, Sample.PLAIN).limitedBy)
        .singleElement()
        .satisfies(policy -> assertThat(policy.limit).hasToString("1/s per policy, max-wait 2 s"));
    assertThat(effectiveSettings(policies, Operation.SUBSCRIBE, Sample.PLAIN).limitedBy)
        .singleElement()
        .satisfies(policy -> assertThat(policy.limit).hasToString("3 at once per policy"));
  }

  @Test
  void inheritTakesTheMessageInHandAndOtherwiseTheOwnPriority() {
    PolicyResolver resolver =
        PolicyResolver.inApplication(
            read("policies: [{importance: inherit}]"),
            "",
            Operation.PUBLISH,
            user("a"),
            topic("t"));

    assertThat(
            resolver.effectiveSettings(new Sample(Map.of(), 1, 2, false, Client.UNKNOWN))
                .importance)
        .isEqualTo(2);
    assertThat(resolver.effectiveSettings(new InListener(8)).importance).isEqualTo(8);
    assertThat(resolver.effectiveSettings(new InListener(0)).importance).isZero();
    assertThat(
            effectiveSettings("[{importance: jms-priority}]", Operation.PUBLISH, new InListener(8))
                .importance)
        .isEqualTo(2);
  }

  @Test
  void aNarrowerPolicyCanSwitchASettingOff() {
    EffectiveSettings settings =
        effectiveSettings(
            "[{set-jms-priority: true, async: true}, {when: {topic: t}, set-jms-priority: off, async: no}]",
            Operation.PUBLISH,
            Sample.PLAIN);

    assertThat(settings.jmsPriorityFrom.setsJmsPriority).isFalse();
    assertThat(settings.asyncFrom.async).isZero();
  }

  @Test
  void aPublishPolicyDoesNotRankAListener() {
    assertThat(
            effectiveSettings(
                    "[{when: {operation: publish}, importance: high}]",
                    Operation.SUBSCRIBE,
                    Sample.PLAIN)
                .importance)
        .isEqualTo(4);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      subscribe | async: true
      subscribe | set-jms-priority: true
      subscribe | limit: {rate: 1/s, max-wait: 1 s}
      publish   | limit: {concurrent: 1}
      query     | limit: {concurrent: 1}
      publish   | lease: 1 s
      """)
  void aSettingForAnotherOperationIsRefused(String operation, String setting) {
    assertThatThrownBy(
            () -> read("policies:\n- when: {operation: " + operation + "}\n  " + setting))
        .isInstanceOf(PolicyException.class)
        .hasMessageStartingWith("qos.yaml:3: ");
  }

  private record InListener(int inherited) implements MessageView {
    @Override
    public long bodyBytes() {
      return 1;
    }

    @Override
    public int priority() {
      return 2;
    }

    @Override
    public boolean persistent() {
      return false;
    }

    @Override
    public Client producer() {
      return Client.UNKNOWN;
    }

    @Override
    public Object field(String name) {
      return null;
    }
  }
}
