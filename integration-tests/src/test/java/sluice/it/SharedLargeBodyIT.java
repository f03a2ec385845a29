package sluice.it;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/**
 * Artemis keeps a large message's body in one file, however many addresses the message goes to. A
 * subscriber that is held back must still find it after the others have finished.
 */
@Tag(Matrix.ARTEMIS)
class SharedLargeBodyIT extends BrokerTest {
  private static final int FILLERS = 200;
  private static final int LARGE = 3;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = share(newBroker());
  }

  private static Broker newBroker() throws Exception {
    return Matrix.broker()
        .listen("amqp")
        .with("persistent", true)
        .with("extension", "ArtemisBacklogs")
        .withPolicy("policies: []");
  }

  /** A wildcard has an address of its own, which pages only if it starts with {@code paged}. */
  @ParameterizedTest
  @CsvSource({"*, false, false", "paged, false, true", "*, true, true", "paged, true, false"})
  void aHeldSubscriberGetsTheWholeBody(String wildcardStart, boolean amqp, boolean transacted)
      throws Exception {
    String name = unique("news");
    String address = "paged." + name + ".today";

    broker.reload("policies: [{when: {user: late}, limit: {rate: 1/h}}]");
    MessageConsumer late =
        subscribe(connect(amqp, "late").createSession(), wildcardStart + "." + name + ".*");
    MessageConsumer early = subscribe(connect(false, "early").createSession(), address);
    Session producer =
        connect(amqp, "producer").createSession(transacted, Session.AUTO_ACKNOWLEDGE);
    sendAll(producer, address);
    if (transacted) {
      producer.commit();
    }

    receiveAll(early);
    early.close();
    await().atMost(30, SECONDS).until(() -> broker.command("pages " + address) <= 1);
    broker.reload("policies: []");

    receiveAll(late);
    late.close();
    await().atMost(30, SECONDS).until(() -> broker.command("large-files") == 0);
  }

  /**
   * Each round has a subscription on a topic that pages, and one on a wildcard. After the restart,
   * either takes all its messages before the other begins.
   */
  @ParameterizedTest(name = "AMQP: {0}")
  @ValueSource(booleans = {false, true})
  void theBodyAlsoOutlastsARestart(boolean amqp) throws Exception {
    String release = System.getProperty("sluice.release", "2.24");
    assumeTrue(release.compareTo("2.24") >= 0, "Sluice does this from Artemis 2.24");
    Broker restarted = start(newBroker());
    List<List<String>> rounds =
        List.of(
            List.of("paged.a.today", "*.a.*"),
            List.of("*.b.*", "paged.b.today"),
            List.of("paged.c.today", "paged.c.*"));
    Session session = clients.connect(restarted.nativeUrl(), "reader").createSession();
    for (String topic : rounds.stream().flatMap(List::stream).toList()) {
      subscribeDurably(session, topic).close();
    }
    Connection sender =
        amqp
            ? clients.adopt(new JmsConnectionFactory(restarted.url("amqp")).createConnection())
            : clients.connect(restarted.nativeUrl(), "producer");
    for (String name : List.of("a", "b", "c")) {
      Session producer = sender.createSession(true, Session.SESSION_TRANSACTED);
      sendAll(producer, "paged." + name + ".today");
      producer.commit();
    }
    restarted.jvm().close();
    clients.abandon();

    session = clients.connect(restarted.start().nativeUrl(), "reader").createSession();
    for (List<String> round : rounds) {
      for (String topic : round) {
        try (MessageConsumer consumer = subscribeDurably(session, topic)) {
          receiveAll(consumer);
        }
        await().atMost(30, SECONDS).until(() -> restarted.command("pages " + topic) <= 1);
      }
    }
    await().atMost(30, SECONDS).until(() -> restarted.command("large-files") == 0);
  }

  private static MessageConsumer subscribeDurably(Session session, String topic) throws Exception {
    return session.createSharedDurableConsumer(
        session.createTopic(topic), topic.replace('*', 'x').replace('.', '-'));
  }

  private static void sendAll(Session producer, String address) throws Exception {
    send(producer, "topic://" + address, FILLERS, 1000, PERSISTENT);
    send(producer, "topic://" + address, LARGE, 300_000, PERSISTENT);
    send(producer, "topic://" + address, FILLERS, 1000, PERSISTENT);
  }

  private Connection connect(boolean amqp, String user) throws Exception {
    return amqp
        ? clients.adopt(new JmsConnectionFactory(broker.url("amqp")).createConnection(user, "any"))
        : clients.connect(broker.nativeUrl(), user);
  }

  private static MessageConsumer subscribe(Session session, String topic) throws Exception {
    return session.createConsumer(session.createTopic(topic));
  }

  private static void receiveAll(MessageConsumer consumer) throws Exception {
    assertThat(receive(consumer, FILLERS)).isEqualTo(numbers(FILLERS));
    assertThat(receive(consumer, LARGE)).isEqualTo(numbers(LARGE));
    assertThat(receive(consumer, FILLERS)).isEqualTo(numbers(FILLERS));
  }
}
