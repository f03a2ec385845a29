package sluice.it;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;

/** A limit on one destination holds up nothing else that goes from one Artemis to another. */
@Tag(Matrix.ARTEMIS)
class BrokerLinksIT extends BrokerTest {
  private static final String SLOW_BULK = "policies: [{when: {queue: bulk}, limit: {rate: 1/s}}]";
  private static final String SLOW_PUBLISHING =
      "policies: [{when: {operation: publish, queue: bulk}, limit: {rate: 1/s, per: client}}]";

  private static Broker withQueues() throws Exception {
    return Matrix.broker().with("extension", "ArtemisLinks");
  }

  /** A broker logs this when the other end of a link is stopped or killed. */
  @Override
  protected boolean isBrokersOwnError(String line) {
    return super.isBrokersOwnError(line) || line.contains("AMQ111");
  }

  private void startCluster(Broker near, Broker far) throws Exception {
    own(near.with("name", "near").with("self", near.url()).with("peers", "far=" + far.url()));
    own(far.with("name", "far").with("self", far.url()).with("peers", "near=" + near.url()));
    near.launch();
    far.start();
    near.jvm().awaitLine("host: ready", 0);
  }

  private Inbox listen(Broker broker, String destination) throws Exception {
    return Inbox.of(clients.session(broker.nativeUrl(), null), destination);
  }

  private static void awaitConsumer(Broker broker, String queue) {
    await().atMost(30, SECONDS).until(() -> broker.command("consumers " + queue) > 0);
  }

  @Test
  void alertsCrossAClusterLinkAheadOfLimitedBulk() throws Exception {
    Broker near = withQueues().withPolicy(SLOW_BULK);
    Broker far = withQueues().withPolicy(SLOW_BULK);
    startCluster(near, far);
    Inbox bulk = listen(far, "queue://bulk");
    Inbox alerts = listen(far, "queue://alerts");
    awaitConsumer(near, "bulk");
    awaitConsumer(near, "alerts");

    Session producer = clients.session(near.nativeUrl(), null);
    send(producer, "queue://bulk", 200);
    send(producer, "queue://alerts", 20);

    alerts.awaitAll(20);
    assertThat(bulk.size()).as("bulk, which its consumer's broker limits").isLessThan(100);
    assertThat(near.sluiceLines()).anyMatch(line -> line.contains("not applied between brokers"));
    far.reload("policies: []");
    bulk.awaitAll(200);

    // The far broker must not take the near one for one client of its own.
    near.reload("policies: []");
    far.reload(SLOW_PUBLISHING);
    send(producer, "queue://bulk", 200);
    send(producer, "queue://alerts", 20);
    assertThat(alerts.awaitAtLeast(40)).hasSize(40);
    assertThat(bulk.awaitAtLeast(400)).hasSize(400);

    // A limit that names the link is a rate for all of it.
    near.reload("policies: [{when: {bridge: '*'}, limit: {rate: 1/s}}]");
    send(producer, "queue://alerts", 200);
    assertThat(alerts.awaitAtLeast(43)).hasSizeLessThan(140);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aCoreBridgeForManyAddressesIsNotHeldForOneOfThem() throws Exception {
    String policy =
        """
        policies:
          - {when: {topic: orders.bulk}, limit: {rate: 1/s}}
          - {when: {operation: publish, topic: orders.bulk, not: {user: shop}}, limit: {rate: 1/s}}
        """;
    Broker far = start(Matrix.broker().with("name", "far").withPolicy(policy));
    Broker near = start(Matrix.broker().with("bridge-to", far.url()).withPolicy(policy));
    Inbox bulk = listen(far, "topic://orders.bulk");
    Inbox alerts = listen(far, "topic://orders.alerts");

    Session producer = clients.session(near.nativeUrl(), "shop");
    send(producer, "topic://orders.bulk", 200);
    send(producer, "topic://orders.alerts", 20);

    alerts.awaitAll(20);
    assertThat(bulk.size()).isLessThan(100);
    far.reload("policies: []");
    bulk.awaitAll(200);
  }

  /** The broker that receives has the limit; only a sender's connection comes from the other. */
  @ParameterizedTest
  @ValueSource(strings = {"sender", "receiver", "amqp-federation", "core-federation"})
  @Tag(Matrix.SLOW)
  void aPublishLimitPausesNoConnectionBetweenBrokers(String link) throws Exception {
    Broker source = withQueues().with("name", "source");
    Broker target = withQueues().with("name", "target").withPolicy(SLOW_PUBLISHING);
    boolean pushes = link.equals("sender");
    start(pushes ? target : source);
    start(
        (pushes ? source : target)
            .with("link", link)
            .with("far", (pushes ? target : source).url()));
    Inbox bulk = listen(target, "queue://bulk");
    Inbox alerts = listen(target, "queue://alerts");
    awaitConsumer(source, "bulk");
    awaitConsumer(source, "alerts");

    Session producer = clients.session(source.nativeUrl(), null);
    send(producer, "queue://bulk", 3000);
    send(producer, "queue://alerts", 20);

    alerts.awaitAll(20);
    if (pushes) {
      assertThat(bulk.size()).as("from a peer that has proved nothing").isLessThan(2000);
      target.reload("policies: []");
    }
    bulk.awaitAll(3000);
  }

  /** The source knows the link by its name, and the target by what the source has decided. */
  @ParameterizedTest
  @ValueSource(strings = {"sender", "receiver", "amqp-federation", "core-federation"})
  @Tag(Matrix.SLOW)
  void bridgeMatchesEveryLinkAndImportanceCrossesIt(String link) throws Exception {
    String policy =
        """
        peers: {remote: 127.0.0.1}
        policies:
          - {when: {operation: publish, user: vip}, importance: high}
        """;
    // 2.31 does not tell the other end the name of an AMQP broker connection.
    String name = Matrix.kind() == BrokerKind.ARTEMIS_2_31 ? "'*'" : "far";
    Broker source =
        withQueues()
            .with("name", "source")
            .withPolicy(
                policy + "  - {when: {queue: bulk, bridge: " + name + "}, limit: {rate: 1/h}}");
    Broker target =
        withQueues()
            .with("name", "target")
            .withPolicy(policy + "  - {when: {queue: alerts}, pause: true}");
    boolean pushes = link.equals("sender");
    start(pushes ? target : source);
    start(
        (pushes ? source : target)
            .with("link", link)
            .with("far", (pushes ? target : source).url()));
    Inbox bulk = listen(target, "queue://bulk");
    MessageConsumer alerts = clients.consumer(target.nativeUrl(), null, "queue://alerts");
    awaitConsumer(source, "bulk");
    awaitConsumer(source, "alerts");
    send(clients.session(source.nativeUrl(), null), "queue://bulk", 20);
    send(clients.session(source.nativeUrl(), null), "queue://alerts", 20);
    await().atMost(30, SECONDS).until(() -> target.count("alerts") == 20);
    Connection amqp =
        new JmsConnectionFactory(source.url().replace("tcp", "amqp"))
            .createConnection("vip", "secret");
    for (Session vip :
        List.of(clients.session(source.nativeUrl(), "vip"), clients.adopt(amqp).createSession())) {
      send(
          vip,
          "queue://alerts",
          1,
          100,
          PERSISTENT,
          (alert, number) -> alert.setBooleanProperty("vip", true));
    }
    await().atMost(30, SECONDS).until(() -> target.count("alerts") == 22);
    target.reload(policy);

    assertThat(Traffic.next(alerts).getBooleanProperty("vip")).isTrue();
    assertThat(Traffic.next(alerts).getBooleanProperty("vip")).isTrue();
    assertThat(Traffic.receive(alerts, 20)).isEqualTo(Traffic.numbers(20));
    bulk.awaitAll(1);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aWindowDoesNotStallACoreFederation() throws Exception {
    Broker source =
        start(
            withQueues()
                .with("name", "source")
                .withPolicy("policies: [{window: {messages: 6, patience: 24 h}}]"));
    Broker target = start(withQueues().with("link", "core-federation").with("far", source.url()));
    Inbox bulk = listen(target, "queue://bulk");

    send(clients.session(source.nativeUrl(), null), "queue://bulk", 100);

    bulk.awaitAll(100);
  }

  @Test
  void aMirrorHasEveryMessageWhateverTheLimits() throws Exception {
    Broker mirror = start(withQueues().with("name", "mirror"));
    Broker source =
        start(
            withQueues()
                .with("link", "mirror")
                .with("far", mirror.url())
                .withPolicy("capacity: {dispatch: 1 KB/s}\n" + SLOW_BULK));

    Session producer = clients.session(source.nativeUrl(), null);
    send(producer, "queue://bulk", 300, 100, PERSISTENT);
    send(producer, "queue://alerts", 1, 100, PERSISTENT);

    await().atMost(30, SECONDS).until(() -> mirror.count("alerts") == 1);
    listen(mirror, "queue://bulk").awaitAll(300);
    assertThat(source.sluiceLines()).anyMatch(line -> line.contains("replication is not paced"));
  }
}
