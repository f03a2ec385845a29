package sluice.it;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.send;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;

/** The same jar on the oldest and the newest Java. */
class SmokeIT extends BrokerTest {
  @ParameterizedTest(name = "{0} on Java {1}")
  @CsvSource({
    "CLASSIC_5, 8, 5.16",
    "CLASSIC_5, 17, 5.16",
    "CLASSIC_6, 17, 6.",
    "CLASSIC_6, 25, 6."
  })
  void pacesAndSaysOneLineAndCausesNoWarning(BrokerKind kind, int java, String version)
      throws Exception {
    Broker broker =
        start(
            Matrix.broker(kind, java)
                .withPolicy("policies: [{name: all of it, limit: {rate: 100/s}}]"));
    assertThat(broker.sluiceLines())
        .singleElement()
        .asString()
        .startsWith("[sluice] ActiveMQ Classic " + version)
        .contains("qos.yaml loaded (1 policy)");
    List<Inbox> inboxes =
        List.of(
            Inbox.of(clients.session(broker.url(), null), "queue://q"),
            Inbox.of(clients.session(broker.url(), null), "topic://t"));
    send(clients.session(broker.url(), null), "queue://q,topic://t", 50);
    inboxes.forEach(inbox -> inbox.awaitAll(50));
    clients.close();

    assertThat(broker.jvm().awaitExit()).isZero();
    assertThat(broker.sluiceLines())
        .hasSize(2)
        .last()
        .asString()
        .startsWith("[sluice] 'all of it': 100 messages waited");
    assertThat(broker.jvm().output())
        .noneMatch(line -> line.startsWith("WARNING") || line.contains("VM warning"));
  }
}
