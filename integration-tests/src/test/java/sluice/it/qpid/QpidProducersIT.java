package sluice.it.qpid;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.time.Duration;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Reports;
import sluice.testbed.Threads;

/** Broker-J's producers are slowed by their credit, and always get that back. */
@Tag(Matrix.SLOW)
class QpidProducersIT extends QpidTest {
  @BeforeAll
  void startBroker() throws Exception {
    broker = share(qpid().withPolicy(NOTHING));
  }

  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void aProducerKeepsToItsRateAndLosesNothing(boolean persistent, boolean transacted)
      throws Exception {
    enforce("policies: [{when: {operation: publish, queue: jobs.*}, limit: {rate: 500/s}}]");
    String queue = "queue://" + unique("jobs");
    Inbox inbox = Inbox.of(consumer(queue));
    Session session = session(transacted ? Session.SESSION_TRANSACTED : Session.AUTO_ACKNOWLEDGE);

    long startNanos = System.nanoTime();
    Traffic.send(
        session,
        queue,
        600,
        100,
        persistent ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT);
    if (transacted) {
      session.commit();
    }

    inbox.awaitAll(600);
    assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
        .isGreaterThan(Duration.ofSeconds(1));
  }

  @Test
  void aProducerWithSpareCapacityOutlastsTheBrokersOwnCredit() throws Exception {
    enforce("capacity: {ingress: 1 GB/s}");
    String queue = "queue://" + unique("jobs");
    Inbox inbox = Inbox.of(consumer(queue));

    Traffic.send(session(), queue, 45_000);

    inbox.awaitAll(45_000);
  }

  @Test
  void aHeldProducerLeavesTheOtherLinksOfItsConnectionFree() throws Exception {
    enforce("policies: [{when: {operation: publish, topic: gps.car}, limit: {rate: 1/h}}]");
    Connection connection = clients.connect(broker.nativeUrl(), null);
    Inbox held = Inbox.of(connection.createSession(), "topic://amq.topic/gps.car");
    Inbox free = Inbox.of(connection.createSession(), "topic://amq.topic/gps.boat");
    Session session = connection.createSession();
    MessageProducer anonymous = session.createProducer(null);
    Threads.start(
        "producer",
        () -> {
          for (int number = 0; number < 5; number++) {
            BytesMessage message = session.createBytesMessage();
            message.writeBytes(Traffic.body(number, 10));
            anonymous.send(session.createTopic("amq.topic/gps.car"), message);
          }
        });
    held.awaitAtLeast(2);

    Traffic.send(connection.createSession(), "topic://amq.topic/gps.boat", 100);
    free.awaitAll(100);
    assertThat(held.numbers()).containsExactly(0, 1);

    enforce(NOTHING);
    held.awaitAll(5);
  }

  @Test
  void aDetachGivesEveryLinkItsFullCredit() throws Exception {
    Broker own = start(qpid().withPolicy("capacity: {ingress: 1 GB/s}"));
    Inbox inbox = Inbox.of(clients.consumer(own.nativeUrl(), null, "queue://jobs"));
    Session session = clients.session(own.nativeUrl(), null);
    MessageProducer early = session.createProducer(session.createQueue("jobs"));

    assertThat(Reports.text("detach", own.jvm().pid())).contains("detached");
    for (int number = 0; number < 100; number++) {
      BytesMessage message = session.createBytesMessage();
      message.writeBytes(Traffic.body(number, 10));
      early.send(message);
    }

    inbox.awaitAll(100);
  }
}
