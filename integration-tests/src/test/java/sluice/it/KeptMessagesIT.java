package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.DropIT.awaitCount;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.Backlogs;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;

/** Messages that a drop rule must keep, and ages that it must not forget. */
class KeptMessagesIT extends BrokerTest {
  private static final String DEAD_LETTERS = "ActiveMQ.DLQ";
  private static final String OVERDUE =
      "policies: [{when: {destination: late.>}, max-delay: 500 ms}]";

  private static List<Integer> range(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }

  @Test
  @Tag(Matrix.SLOW)
  void anEditOfGroupsOrTypesSparesWhatWaited() throws Exception {
    String policy =
        """
        groups: {crews: [%s]}
        types: {stale: {selector: "kind = '%s'"}}
        policies:
          - {when: {topic: gps, group: crews}, max-backlog: 1, on-drop: discard}
          - {when: {queue: jobs, type: stale}, max-backlog: 1, on-drop: discard}
        """;
    Broker broker = start(Matrix.broker().withPolicy(policy.formatted("nobody", "none")));
    try (Connection brief = clients.connect(broker.nativeUrl(), "crew")) {
      Session session = brief.createSession(false, Session.AUTO_ACKNOWLEDGE);
      session.createDurableSubscriber(session.createTopic("gps"), "d");
    }
    Session session = clients.session(broker.nativeUrl(), null);
    Traffic.Touch stale = (message, number) -> message.setStringProperty("kind", "old");
    send(session, "topic://gps,queue://jobs", 20, 100, PERSISTENT, stale);

    broker.reload(policy.formatted("crew", "old"));
    send(session, "topic://gps,queue://jobs", 30, 100, PERSISTENT, stale);

    awaitCount(broker, "jobs", 21);
    List<Integer> kept = new ArrayList<>(range(0, 20));
    kept.add(29);
    Session crew = clients.session(broker.nativeUrl(), "crew");
    assertThat(receive(crew.createDurableSubscriber(crew.createTopic("gps"), "d"), 21))
        .isEqualTo(kept);
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void aMessageWaitsForRoomInTheExpiryAddressAndHoldsUpNoOther() throws Exception {
    // That address is full with one message.
    Broker broker = start(Matrix.broker().with("dead-letters", "full").withPolicy(OVERDUE));

    send(clients.session(broker.nativeUrl(), null), "queue://late.a", 50);

    awaitCount(broker, "late.a", 49);
    broker.purge(DEAD_LETTERS);
    awaitCount(broker, "late.a", 48);
    assertThat(receive(clients.consumer(broker.nativeUrl(), null, "queue://late.a"), 48))
        .isEqualTo(range(2, 50));
    assertThat(
            numberOf(next(clients.consumer(broker.nativeUrl(), null, "queue://" + DEAD_LETTERS))))
        .isEqualTo(1);
  }

  private Broker classicWithLittleRoom() throws Exception {
    return start(
        Matrix.broker()
            .with("persistent", true)
            .with("extension", "FullDeadLetters")
            .withPolicy(OVERDUE.replace("500 ms", "1 s")));
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aMessageWaitsForRoomInTheStore() throws Exception {
    Broker broker = classicWithLittleRoom();
    Session session = clients.session(broker.nativeUrl(), null);
    Backlogs.fill(
        clients.connect(broker.nativeUrl(), null),
        "queue://late.a",
        20,
        100,
        PERSISTENT,
        (message, number) -> {});
    broker.command("store 1");

    send(session, "queue://late.witness", 1, 100, NON_PERSISTENT);
    awaitCount(broker, "late.witness", 0);

    assertThat(broker.count("late.a") + broker.count(DEAD_LETTERS)).isEqualTo(20);
    broker.command("store 1000000000");
    awaitCount(broker, DEAD_LETTERS, 20);
    awaitCount(broker, "late.a", 0);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aMessageThatTheDeadLetterQueueRefusesWaitsAgain() throws Exception {
    Broker broker = classicWithLittleRoom();
    broker.command("room 5");
    Session session = clients.session(broker.nativeUrl(), null);

    send(session, "queue://late.a", 20, 100, PERSISTENT);

    awaitCount(broker, "late.a", 15);
    broker.command("room 5");
    awaitCount(broker, "late.a", 10);
    assertThat(receive(clients.consumer(broker.nativeUrl(), null, "queue://late.a"), 10))
        .isEqualTo(range(10, 20));
    assertThat(receive(clients.consumer(broker.nativeUrl(), null, "queue://" + DEAD_LETTERS), 10))
        .isEqualTo(range(0, 10));

    try (Connection brief = clients.connect(broker.nativeUrl(), "away")) {
      Session own = brief.createSession(false, Session.AUTO_ACKNOWLEDGE);
      own.createDurableSubscriber(own.createTopic("late.news"), "d");
    }
    send(session, "topic://late.news", 5, 100, PERSISTENT);
    send(session, "queue://late.witness", 1, 100, NON_PERSISTENT);
    awaitCount(broker, "late.witness", 0);
    Session back = clients.session(broker.nativeUrl(), "away");
    assertThat(receive(back.createDurableSubscriber(back.createTopic("late.news"), "d"), 5))
        .isEqualTo(range(0, 5));
  }

  /** Classic logs each send that its dead-letter queue refuses. */
  @Override
  protected boolean isBrokersOwnError(String line) {
    return super.isBrokersOwnError(line) || line.contains("\tat sluice.");
  }

  @Test
  @Tag(Matrix.SLOW)
  void anAgeOutlastsARestart() throws Exception {
    String policy =
        "policies: [{when: {queue: jobs}, max-delay: %s, on-drop: discard}, {when: {queue: clock}, max-delay: 4 s}]";
    Broker broker =
        start(
            Matrix.broker()
                .listen("amqp")
                .with("persistent", true)
                .withPolicy(policy.formatted("1 h")));
    Session session = clients.session(broker.nativeUrl(), null);
    send(session, "queue://jobs", 5, 100, PERSISTENT);
    send(
        clients
            .adopt(new JmsConnectionFactory(broker.url("amqp")).createConnection())
            .createSession(false, Session.AUTO_ACKNOWLEDGE),
        "queue://jobs",
        5,
        100,
        PERSISTENT);
    send(session, "queue://clock", 1, 100, PERSISTENT);
    awaitCount(broker, "clock", 0);
    clients.close();
    broker.jvm().awaitExit();
    Files.writeString(broker.policyFile(), policy.formatted("4 s"));

    Session again = clients.session(broker.start().nativeUrl(), null);
    MessageConsumer consumer = again.createConsumer(again.createQueue("jobs"));
    send(
        again,
        "queue://jobs",
        1,
        100,
        PERSISTENT,
        (message, number) -> message.setBooleanProperty("fresh", true));

    assertThat(next(consumer).getBooleanProperty("fresh")).isTrue();
  }
}
