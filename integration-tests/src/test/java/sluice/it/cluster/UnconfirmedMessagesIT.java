package sluice.it.cluster;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Session;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Relay;

/**
 * The far broker has stored some messages, and its confirmation is lost. More important ones than
 * its duplicate detection remembers must not get there before those are sent again.
 */
@Tag(Matrix.ARTEMIS)
class UnconfirmedMessagesIT extends ClusterTest {
  private static final String SORTED =
      "policies:\n  - {when: {selector: urgent}, importance: high}\n";
  private static final String SCHEDULED = "  - {fair: {by: tenant, weights: {gold: 2}}}\n";

  @ParameterizedTest
  @CsvSource({"cluster, false, false"})
  void noneIsRepeatedAfterALinkHasFailed(String link, boolean scheduled, boolean crashes)
      throws Exception {
    check(link, scheduled, crashes);
  }

  @ParameterizedTest
  @Tag(Matrix.SLOW)
  @CsvSource({
    "cluster, true, false",
    "bridge, false, false",
    "bridge, false, true",
    "bridge, true, true"
  })
  void noneIsRepeatedOverOtherLinksOrAfterACrash(String link, boolean scheduled, boolean crashes)
      throws Exception {
    check(link, scheduled, crashes);
  }

  @Test
  @Tag(Matrix.SLOW)
  void pausedMessagesFromBeforeARestartDoNotHoldUpTheBridge() throws Exception {
    chain(2).withPolicy(0, SORTED + "  - {when: {bridge: '*'}, pause: true}\n");
    Broker near = cluster.broker(0).with("core-bridge-to", cluster.wayTo(1).url("tcp"));
    cluster.start();
    send(
        clients.session(near.nativeUrl(), null),
        "queue://outbound",
        20,
        100,
        PERSISTENT,
        (job, number) -> job.setBooleanProperty("later", number >= 10));
    clients.close();
    near.jvm().close();
    cluster.withPolicy(0, SORTED + "  - {when: {selector: later}, pause: true}\n");
    near.start();
    Inbox inbox = listen(1, "inbound");
    inbox.awaitAll(10);

    send(clients.session(near.nativeUrl(), null), "queue://outbound", 1, 100, PERSISTENT);
    assertThat(inbox.awaitAtLeast(11)).endsWith(9, 0);
  }

  private void check(String link, boolean scheduled, boolean crashes) throws Exception {
    chain(2).withPolicy(0, SORTED + (scheduled ? SCHEDULED : ""));
    Broker near = cluster.broker(0);
    Relay way = cluster.wayTo(1);
    cluster.broker(1).with("id-cache", 50);
    boolean bridged = link.equals("bridge");
    if (bridged) {
      near.with("core-bridge-to", way.url("tcp"));
    }
    cluster.start();
    String queue = bridged ? "queue://outbound" : "queue://jobs";
    Inbox inbox = listen(1, bridged ? "inbound" : "jobs");
    cluster.awaitConsumers(0, bridged ? "inbound" : "jobs", 1);
    Session producer = clients.session(near.nativeUrl(), null);
    send(producer, queue, 1, 100, PERSISTENT);
    inbox.awaitAll(1);
    // While a link is down, a cluster routes new messages to the near broker's own queue.
    near.reload(
        SORTED
            + (scheduled ? SCHEDULED : "")
            + "  - {when: {bridge: '*'}, limit: {rate: 1/h, burst: 5}}\n");

    way.delay(2000);
    send(producer, queue, 5, 100, PERSISTENT);
    send(
        producer,
        queue,
        200,
        100,
        PERSISTENT,
        (job, number) -> job.setBooleanProperty("urgent", true));
    inbox.awaitAtLeast(6);
    way.interrupt();
    if (crashes) {
      near.jvm().close();
      near.start();
    }
    near.reload(SORTED + (scheduled ? SCHEDULED : ""));
    way.mend();
    way.listenAgain();

    inbox.awaitAtLeast(206);
    send(clients.session(near.nativeUrl(), null), queue, 1, 100, PERSISTENT);
    await()
        .atMost(30, SECONDS)
        .until(() -> inbox.numbers().stream().filter(number -> number == 0).count() >= 4);
    assertThat(inbox.numbers().stream().filter(number -> number == 4)).hasSize(2);
    assertThat(inbox.size()).isEqualTo(207);
  }
}
