package sluice.it;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.send;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;

/** The same jar on the oldest and the newest Java, with its default flags. */
@Tag(Matrix.ONCE)
class SmokeIT extends BrokerTest {
  @ParameterizedTest(name = "{0} on Java {1}")
  @CsvSource({
    "CLASSIC_5, 8, ActiveMQ Classic 5.16",
    "CLASSIC_5, 17, ActiveMQ Classic 5.16",
    "CLASSIC_6, 17, ActiveMQ Classic 6.",
    "CLASSIC_6, 25, ActiveMQ Classic 6.",
    "ARTEMIS_2_31, 17, Artemis 2.31",
    "ARTEMIS_2_57, 17, Artemis 2.57",
    "ARTEMIS_2_57, 25, Artemis 2.57"
  })
  void pacesAndSaysOneLineAndCausesNoWarning(BrokerKind kind, int java, String version)
      throws Exception {
    Broker broker =
        start(
            new Broker(kind, Matrix.javaHome(java))
                .withPolicy("policies: [{name: all of it, limit: {rate: 8/s}}]"));
    assertThat(broker.sluiceLines())
        .singleElement()
        .asString()
        .startsWith("[sluice] " + version)
        .contains("qos.yaml loaded (1 policy)");
    List<Inbox> inboxes =
        List.of(
            Inbox.of(clients.session(broker.nativeUrl(), null), "queue://q"),
            Inbox.of(clients.session(broker.nativeUrl(), null), "topic://t"));
    send(clients.session(broker.nativeUrl(), null), "queue://q,topic://t", 5);
    inboxes.forEach(inbox -> inbox.awaitAll(5));
    clients.close();

    assertThat(broker.jvm().awaitExit()).isZero();
    assertThat(broker.sluiceLines())
        .hasSize(2)
        .last()
        .asString()
        .startsWith("[sluice] 'all of it': 10 messages waited");
    // On Java 25 the JVM warns of what Netty does in Artemis, with or without Sluice.
    assertThat(broker.jvm().output())
        .noneMatch(
            line ->
                line.contains("VM warning")
                    || (line.startsWith("WARNING")
                        && (!kind.isArtemis() || line.contains("sluice"))));
  }
}
