package sluice.it;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.send;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.ThinLink;

/** Troubles that operators have reported, scaled down in time. */
@Tag(Matrix.SLOW)
class FieldCasesIT extends BrokerTest {
  @Test
  void anAlertDoesNotWaitForALargeMessagesDebtAndNobodyIsDisconnected() throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .withPolicy(
                    "capacity: {dispatch: 240 kbit/s}\n"
                        + "policies: [{when: {topic: alerts}, importance: critical}]"));
    try (ThinLink link = new ThinLink(broker.port("tcp"), 32_000)) {
      String url =
          link.url()
              + "?wireFormat.maxInactivityDuration=3000&wireFormat.maxInactivityDurationInitalDelay=3000";
      Inbox video = Inbox.of(clients.session(url, "archive"), "topic://video");
      Inbox alerts = Inbox.of(clients.session(url, "crew"), "topic://alerts");
      Session producer = clients.session(broker.url(), null);
      send(producer, "topic://video", 2, 250_000, DeliveryMode.NON_PERSISTENT);
      await().until(() -> link.bytesCarried() > 32_000);
      send(producer, "topic://alerts", 1, 1000, DeliveryMode.NON_PERSISTENT);

      alerts.awaitAll(1);
      assertThat(link.bytesCarried())
          .as("bytes carried when the alert had arrived")
          .isLessThan(150_000);
      video.awaitAll(1);
      assertThat(clients.failures()).isEmpty();
    }
  }

  Stream<Boolean> bridgeEnds() {
    return Matrix.kind().isArtemis() ? Stream.of(false) : Stream.of(false, true);
  }

  @ParameterizedTest(name = "from the far end of a duplex connector: {0}")
  @MethodSource("bridgeEnds")
  void aLimitOnABridgeSparesThePartnerButNotLocalConsumers(boolean farEnd) throws Exception {
    Broker main =
        Matrix.broker().withPolicy("policies: [{when: {bridge: to_partner}, limit: {rate: 50/s}}]");
    Broker partner = Matrix.broker().with("name", "partner_1");
    start(farEnd ? main : partner);
    start(
        farEnd
            ? partner.with("bridge-to", main.url()).with("duplex", true)
            : main.with("bridge-to", partner.url()));
    Session remote = clients.session(partner.url(), null);
    Inbox there = Inbox.of(remote, "topic://orders.new");
    Inbox probes = Inbox.of(remote, "topic://orders.probe");
    Inbox here = Inbox.of(clients.session(main.url(), null), "topic://orders.new");
    Session producer = clients.session(main.url(), null);
    await()
        .atMost(30, SECONDS)
        .until(
            () -> {
              send(producer, "topic://orders.probe", 1);
              return probes.size() > 0;
            });

    long start = System.nanoTime();
    send(producer, "topic://orders.new", 200);
    here.awaitAll(200);
    assertThat(there.size()).isLessThan(150);
    there.awaitAll(200);
    assertThat(System.nanoTime() - start).isGreaterThan(SECONDS.toNanos(197) / 50);
  }

  @ParameterizedTest
  @ValueSource(strings = {"by-backlog", "by-ack"})
  @Tag(Matrix.CLASSIC)
  void aPacedConsumerIsNotAbortedAsSlowButAFrozenOneStillIs(String strategy) throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .with("abort-slow", strategy)
                .withPolicy("policies: [{limit: {rate: 20/s, per: client}}]"));
    String url = broker.url() + "?jms.prefetchPolicy.all=10";
    MessageConsumer advisories =
        clients.consumer(broker.url(), null, "topic://ActiveMQ.Advisory.SlowConsumer.*.paced");
    Session durable = clients.session(url, "durable");
    List<Inbox> paced =
        List.of(
            Inbox.of(clients.session(url, null), "topic://paced"),
            Inbox.of(
                clients.session(broker.url() + "?jms.prefetchPolicy.all=2", null), "queue://paced"),
            Inbox.of(durable.createDurableSubscriber(durable.createTopic("paced"), "d")),
            // Acknowledges once in 25 messages, which at this pace is less often than the broker
            // allows.
            Inbox.of(
                clients
                    .connect(broker.url() + "?jms.prefetchPolicy.all=50", null)
                    .createSession(false, Session.DUPS_OK_ACKNOWLEDGE),
                "topic://paced"));
    Session producer = clients.session(broker.url(), null);
    send(producer, "topic://paced,queue://paced", 80);

    paced.forEach(inbox -> inbox.awaitAll(80));
    assertThat(advisories.receiveNoWait()).isNull();

    MessageConsumer frozen = clients.consumer(url, null, "topic://frozen");
    await()
        .atMost(30, SECONDS)
        .untilAsserted(
            () -> {
              send(producer, "topic://frozen", 5);
              assertThatThrownBy(frozen::getMessageSelector)
                  .as("closed by the broker")
                  .isInstanceOf(JMSException.class);
            });
  }
}
