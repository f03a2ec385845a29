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
import java.nio.file.Files;
import java.util.List;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.fault.Sabotage;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;
import sluice.testbed.fault.Trap;

/**
 * Artemis keeps a large message's body in one file, however many addresses the message goes to. A
 * subscriber that is held back must still find it after the others have finished.
 */
@Tag(Matrix.ARTEMIS)
class SharedLargeBodyIT extends BrokerTest {
  private static final int FILLERS = 200;
  private static final int LARGE = 3;

  /**
   * Each round has a subscription on a topic that pages, and one on a wildcard. The first takes all
   * its messages before the second begins.
   */
  private static final List<List<String>> ROUNDS =
      List.of(
          List.of("paged.a.today", "*.a.*"),
          List.of("*.b.*", "paged.b.today"),
          List.of("paged.c.today", "paged.c.*"));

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
        subscribe(connect(broker, amqp, "late").createSession(), wildcardStart + "." + name + ".*");
    MessageConsumer early = subscribe(connect(broker, false, "early").createSession(), address);
    Session producer =
        connect(broker, amqp, "producer").createSession(transacted, Session.AUTO_ACKNOWLEDGE);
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

  @ParameterizedTest(name = "AMQP: {0}")
  @ValueSource(booleans = {false, true})
  void theBodyAlsoOutlastsARestart(boolean amqp) throws Exception {
    Broker restarted = start(newBroker());
    fillRounds(restarted, amqp);
    restarted.jvm().close();
    clients.abandon();

    receiveRounds(restarted.start());
  }

  @Tag(Matrix.SLOW)
  @ParameterizedTest(name = "restarted first: {0}")
  @ValueSource(booleans = {false, true})
  void theBodyOfAMessageFromBeforeAnAttachIsKept(boolean restarts) throws Exception {
    String release = System.getProperty("sluice.release", "2.24");
    assumeTrue(release.compareTo("2.24") >= 0, "Sluice does this from Artemis 2.24");
    Broker running = start(newBroker().withoutAgent());
    fillRounds(running, false);
    if (restarts) {
      running.jvm().close();
      clients.abandon();
      running.start();
    }

    Files.writeString(running.policyFile(), "policies: [{limit: {rate: 10000/s}}]");
    Jvm attach = Jvm.command("attach", running.jvm().pid(), running.policyFile().toString());
    assertThat(attach.awaitExit()).as("%s", attach.output()).isZero();

    receiveRounds(running);
  }

  @Tag(Matrix.SLOW)
  @ParameterizedTest
  @ValueSource(ints = {Integer.MAX_VALUE, 1}) // Each hook fails once, or always.
  void aFaultInSluiceDeletesNoBodyEarly(int oneCallIn) throws Exception {
    try (Broker faulty = newBroker().withoutAgent()) {
      Sabotage.install(faulty, "policies: []");
      faulty.start().set(Trap.HOOKS, oneCallIn);

      fillRounds(faulty, false);

      receiveBodies(faulty);
      assertThat(faulty.sluiceLines()).anyMatch(line -> line.contains("keeping a large message"));
      clients.close();
    }
  }

  @Tag(Matrix.SLOW)
  @Test
  void aLastingFaultInSluiceKeepsNoBodyThatIsNotShared() throws Exception {
    try (Broker faulty = newBroker().withoutAgent()) {
      Sabotage.install(faulty, "policies: []");
      faulty.start().set(Trap.HOOKS, 1);
      Session session = connect(faulty, false, "reader").createSession();

      // One address that pages, and two that share a body in memory.
      for (List<String> topics : List.of(List.of("paged.a.today"), List.of("b.today", "b.*"))) {
        for (String topic : topics) {
          subscribeDurably(session, topic).close();
        }
        sendAll(session, topics.get(0));
        for (String topic : topics) {
          try (MessageConsumer consumer = subscribeDurably(session, topic)) {
            receiveAll(consumer);
          }
        }
      }

      await().atMost(30, SECONDS).until(() -> faulty.command("large-files") == 0);
      assertThat(faulty.sluiceLines()).anyMatch(line -> line.contains("keeping a large message"));
      clients.close();
    }
  }

  private void fillRounds(Broker on, boolean amqp) throws Exception {
    Session session = connect(on, false, "reader").createSession();
    for (String topic : ROUNDS.stream().flatMap(List::stream).toList()) {
      subscribeDurably(session, topic).close();
    }
    session.close();
    Connection sender = connect(on, amqp, "producer");
    for (String name : List.of("a", "b", "c")) {
      Session producer = sender.createSession(true, Session.SESSION_TRANSACTED);
      sendAll(producer, "paged." + name + ".today");
      producer.commit();
    }
    clients.close();
  }

  private void receiveRounds(Broker on) throws Exception {
    receiveBodies(on);
    await().atMost(30, SECONDS).until(() -> on.command("large-files") == 0);
  }

  private void receiveBodies(Broker on) throws Exception {
    Session session = connect(on, false, "reader").createSession();
    for (List<String> round : ROUNDS) {
      for (String topic : round) {
        try (MessageConsumer consumer = subscribeDurably(session, topic)) {
          receiveAll(consumer);
        }
        await().atMost(30, SECONDS).until(() -> on.command("pages " + topic) <= 1);
      }
    }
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

  private Connection connect(Broker on, boolean amqp, String user) throws Exception {
    return amqp
        ? clients.adopt(new JmsConnectionFactory(on.url("amqp")).createConnection(user, "any"))
        : clients.connect(on.nativeUrl(), user);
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
