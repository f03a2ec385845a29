package sluice.policy.resolve;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.policy.Fixtures.read;
import static sluice.policy.Fixtures.topic;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.policy.Fixtures.Sample;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

class BrokerLinkLimitsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {bridge: out}                     | policy      | true  | true
          {bridge: out}                     | destination | true  | false
          {bridge: out, topic: orders.bulk} | policy      | true  | false
          {queue: outbound}                 | policy      | true  | false
          {topic: orders.>}                 | client      | true  | false
          {topic: orders.>}                 | destination | false | false
          {topic: orders.bulk}              | policy      | false | false
          {selector: bulk}                  | policy      | false | false
          """)
  void aLimitOnPartOfALinksTrafficIsWaived(
      String when, String per, boolean onACoreBridge, boolean inACluster) {
    String file = "policies: [{when: " + when + ", limit: {rate: 5/s, per: " + per + "}}]";

    assertThat(limits(file, false)).isEqualTo(onACoreBridge);
    assertThat(limits(file, true)).isEqualTo(inACluster);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {bridge: out}                     | true
          {bridge: out, topic: orders.bulk} | false
          {topic: orders.bulk}              | false
          """)
  void aPauseOfPartOfAClusterLinksTrafficIsWaived(String when, boolean pauses) {
    PolicyResolver resolver = resolver("policies: [{when: " + when + ", pause: true}]", true);

    assertThat(resolver.effectiveSettings(Sample.with(Map.of())).pausedBy != null)
        .isEqualTo(pauses);
  }

  private static boolean limits(String file, boolean cluster) {
    PolicyResolver resolver = resolver(file, cluster);
    boolean limits =
        !resolver.effectiveSettings(Sample.with(Map.of("bulk", true))).limitedBy.isEmpty();
    assertThat(resolver.waivedLimit() == null).isEqualTo(limits);
    return limits;
  }

  private static PolicyResolver resolver(String file, boolean cluster) {
    Client bridge =
        new Client.Builder("bridge")
            .bridge("out")
            .forwards(topic("orders.#").through("outbound"))
            .peer(cluster)
            .build();
    return new PolicyResolver(
        read(file), "", Operation.SUBSCRIBE, bridge, topic("orders.bulk").through("outbound"));
  }
}
