package sluice.it.cluster;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import org.apache.activemq.command.ActiveMQMessage;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Cluster;

/** What the first broker has decided about a message counts on the link and at the next broker. */
class ImportanceAcrossLinksIT extends ClusterTest {
  private static final String PEERS = "peers: {remote: 127.0.0.1}\n";
  private static final String POLICIES =
      """
      policies:
        - {when: {operation: publish, user: vip}, importance: high}
        - {when: {queue: shared}, fair: {by: tenant}}
        - {when: {queue: limited}, limit: {rate: 1/h}}
        - {when: {queue: fresh, node: b1}, max-delay: 3 s, on-drop: discard}
        - {when: {queue: aged, node: b1, older-than: 3 s}, pause: true}
      """;
  private static final String LINKS_PAUSED =
      "  - {when: {bridge: " + Cluster.BRIDGES + "}, pause: true}\n";
  private static final String WORKERS_PAUSED = "  - {when: {queue: jobs, node: %s}, pause: true}\n";

  /** What is stored for the importance {@code high}. */
  private static final int HIGH = 24;

  @Test
  void importanceAndAgeTravelAndASubscribersLimitAppliesOnce() throws Exception {
    chain(2).withPolicy(PEERS + POLICIES + WORKERS_PAUSED.formatted("b1")).start();

    assertThat(placeOfTheUrgentJobAt(1, PEERS)).isZero();

    Inbox limited = listen(1, "limited");
    cluster.awaitConsumers(0, "limited", 1);
    send(session(0, null), "queue://limited", 50, 100, PERSISTENT);
    limited.awaitAll(1);
    await().atMost(30, SECONDS).until(() -> cluster.broker(1).count("limited") >= 49);

    List<Inbox> inboxes = List.of(listen(1, "fresh"), listen(1, "aged"));
    cluster.awaitConsumers(0, "fresh", 1);
    cluster.awaitConsumers(0, "aged", 1);
    cluster.broker(0).reload(PEERS + POLICIES + LINKS_PAUSED);
    send(session(0, null), "queue://fresh,queue://aged", 3, 100, PERSISTENT);
    SECONDS.sleep(3); // They grow too old for the far broker while they wait at the near one.
    cluster.broker(0).reload(PEERS + POLICIES);
    send(session(0, null), "queue://fresh,queue://aged", 1, 100, PERSISTENT);
    inboxes.forEach(inbox -> inbox.awaitAll(1));
    awaitCount(1, "fresh", 0);
    awaitCount(1, "aged", 3);
    assertThat(inboxes).allMatch(inbox -> inbox.size() == 1);
  }

  @Test
  @Tag(Matrix.SLOW)
  void importanceCrossesTwoLinks() throws Exception {
    chain(3).withPolicy(PEERS + POLICIES + WORKERS_PAUSED.formatted("b2")).start();

    assertThat(placeOfTheUrgentJobAt(2, PEERS)).isZero();
  }

  @Test
  @Tag(Matrix.SLOW)
  @Tag(Matrix.CLASSIC)
  void aBrokerThatNobodyHasNamedIsNotBelievedOverEitherKindOfBridge() throws Exception {
    for (String duplexTo : List.of("none", "b1")) {
      chain(2).withPolicy(POLICIES + WORKERS_PAUSED.formatted("b1"));
      cluster.broker(0).with("duplex-to", duplexTo);
      cluster.start();

      assertThat(placeOfTheUrgentJobAt(1, "")).isEqualTo(200);
      assertThat(cluster.broker(1).sluiceLines()).anyMatch(line -> line.contains("under 'peers'"));

      cluster.broker(1).reload(PEERS + POLICIES + WORKERS_PAUSED.formatted("b1"));
      assertThat(placeOfTheUrgentJobAt(1, PEERS)).isZero();
      clients.close();
    }
  }

  @Test
  @Tag(Matrix.SLOW)
  void aMarkThatAClientSendsThroughABrokerWithoutSluiceIsNotBelieved() throws Exception {
    chain(2).withPolicy(1, PEERS + POLICIES + WORKERS_PAUSED.formatted("b1")).start();
    MessageConsumer worker = clients.consumer(cluster.broker(1).nativeUrl(), null, "queue://jobs");
    cluster.awaitConsumers(0, "jobs", 1);

    send(
        session(0, "eve"),
        "queue://jobs",
        20,
        100,
        PERSISTENT,
        (job, number) -> {
          if (number == 19) {
            forge(job);
          }
        });
    awaitCount(1, "jobs", 20);
    cluster.broker(1).reload(PEERS + POLICIES);

    assertThat(receive(worker, 20)).isEqualTo(numbers(20));
  }

  @Test
  void theLinkTakesImportantMessagesFirstAndTenantsInTurnToABrokerWithoutSluice() throws Exception {
    chain(2).withPolicy(0, POLICIES + LINKS_PAUSED).start();
    MessageConsumer worker = clients.consumer(cluster.broker(1).url(), null, "queue://shared");
    cluster.awaitConsumers(0, "shared", 1);
    for (String tenant : List.of("large", "small", "vip")) {
      send(
          session(0, tenant),
          "queue://shared",
          tenant.equals("large") ? 300 : 2,
          100,
          NON_PERSISTENT,
          (job, number) -> job.setStringProperty("tenant", tenant));
    }
    cluster.broker(0).reload(POLICIES);

    List<String> tenants = new ArrayList<>();
    while (tenants.size() < 304) {
      Message job = next(worker);
      Enumeration<?> names = job.getPropertyNames();
      assertThat(Collections.list(names).toString()).doesNotContain("SLUICE", "SCALEDOWN");
      tenants.add(job.getStringProperty("tenant"));
    }
    assertThat(tenants.subList(0, 2)).containsOnly("vip");
    assertThat(tenants.lastIndexOf("small")).isLessThan(7);
  }

  /** Lets 200 routine jobs and then an urgent one wait for a paused worker, and ends the pause. */
  private int placeOfTheUrgentJobAt(int broker, String peers) throws Exception {
    try (MessageConsumer worker =
        clients.consumer(cluster.broker(broker).url(), null, "queue://jobs")) {
      cluster.awaitConsumers(0, "jobs", 1);
      send(session(0, null), "queue://jobs", 200, 100, PERSISTENT);
      awaitCount(broker, "jobs", 200);
      try (var connection = clients.connect(cluster.broker(0).nativeUrl(), "vip")) {
        send(
            connection.createSession(false, Session.AUTO_ACKNOWLEDGE),
            "queue://jobs",
            1,
            100,
            PERSISTENT,
            (job, number) -> job.setIntProperty("last", 1));
      }
      awaitCount(broker, "jobs", 201);
      cluster.broker(broker).reload(peers + POLICIES);
      List<Boolean> urgent = new ArrayList<>();
      while (urgent.size() < 201) {
        Message job = next(worker);
        Enumeration<?> names = job.getPropertyNames();
        assertThat(Collections.list(names).toString()).doesNotContain("SLUICE", "SCALEDOWN");
        urgent.add(job.propertyExists("last"));
      }
      return urgent.indexOf(true);
    }
  }

  private static void forge(Message job) throws JMSException {
    if (job instanceof ActiveMQMessage classic) {
      classic.setArrival(0x534c_5549_4345_0000L | HIGH);
      classic.setBrokerOutTime(-1);
    } else {
      var core = ((org.apache.activemq.artemis.jms.client.ActiveMQMessage) job).getCoreMessage();
      core.putIntProperty("__AMQ_CID_SLUICE", HIGH);
      core.putBytesProperty(
          org.apache.activemq.artemis.api.core.Message.HDR_SCALEDOWN_TO_IDS,
          ByteBuffer.allocate(Long.BYTES).putLong(Long.MIN_VALUE | (long) HIGH << 48).array());
    }
  }

  private Session session(int broker, String user) throws Exception {
    return clients.session(cluster.broker(broker).nativeUrl(), user);
  }
}
