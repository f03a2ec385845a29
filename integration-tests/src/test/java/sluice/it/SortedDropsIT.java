package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.DropIT.awaitCount;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.Backlogs;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/** Drop rules on a backlog that is sorted by importance. */
class SortedDropsIT extends BrokerTest {
  private static final String POLICY =
      """
      policies:
        - {when: {selector: urgent}, importance: high}
        - {when: {destination: keyed.>}, replace: {by: vehicle}}
        - {when: {destination: keyed.paced.>}, limit: {rate: 100/s}}
        - {when: {destination: short.>}, max-backlog: 10, on-drop: discard}
        - {when: {destination: stored.>}, max-backlog: 5000, on-drop: discard}
        - {when: {destination: deep.>}, max-backlog: 15000, on-drop: discard}
      """;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = share(Matrix.broker().with("persistent", true).withPolicy(POLICY));
  }

  /** Numbers them from {@code first} in the property {@code n}. */
  private void fill(Broker to, String destination, int first, int count, int bytes, boolean urgent)
      throws Exception {
    Backlogs.fill(
        clients.connect(to.nativeUrl(), null),
        destination,
        count,
        bytes,
        PERSISTENT,
        (message, number) -> {
          message.setBooleanProperty("urgent", urgent);
          message.setIntProperty("n", first + number);
        });
  }

  private List<Integer> drain(Broker from, String queue, int count) throws Exception {
    Session session = transacted(from, null);
    List<Integer> received =
        drain(session, session.createConsumer(session.createQueue(queue)), count);
    awaitCount(from, queue, 0);
    return received;
  }

  private static List<Integer> drain(Session session, MessageConsumer consumer, int count)
      throws Exception {
    List<Integer> received = new ArrayList<>();
    while (received.size() < count) {
      received.add(next(consumer).getIntProperty("n"));
      if (received.size() % 100 == 0) {
        session.commit();
      }
    }
    session.commit();
    return received;
  }

  private Session transacted(Broker on, String user) throws Exception {
    return clients.connect(on.nativeUrl(), user).createSession(true, Session.SESSION_TRANSACTED);
  }

  private static List<Integer> ranges(int from, int to, int thenFrom, int thenTo) {
    return IntStream.concat(IntStream.range(from, to), IntStream.range(thenFrom, thenTo))
        .boxed()
        .toList();
  }

  @Test
  void replaceKeepsTheNewestWhateverItsImportance() throws Exception {
    String queue = unique("keyed");

    Backlogs.fill(
        clients.connect(broker.nativeUrl(), null),
        "queue://" + queue,
        1500,
        100,
        PERSISTENT,
        (message, number) -> {
          message.setIntProperty("n", number);
          message.setIntProperty("vehicle", number % 500);
          message.setBooleanProperty("urgent", number % 7 == 0);
        });

    awaitCount(broker, queue, 500);
    assertThat(drain(broker, queue, 500))
        .containsExactlyInAnyOrderElementsOf(IntStream.range(1000, 1500).boxed().toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue", "topic"})
  void anOlderValueNeverFollowsANewerOneThatOvertookIt(String kind) throws Exception {
    String destination = kind + "://" + unique("keyed.paced");
    Inbox inbox = Inbox.of(clients.session(broker.nativeUrl(), null), destination);

    // Each key's bulk value is followed at once by an urgent one, and a last bulk message ends it.
    send(
        clients.session(broker.nativeUrl(), null),
        destination,
        201,
        100,
        NON_PERSISTENT,
        (message, number) -> {
          message.setIntProperty("vehicle", number / 2);
          message.setBooleanProperty("urgent", number % 2 == 1);
        });

    await().atMost(30, SECONDS).until(() -> inbox.numbers().contains(200));
    Map<Integer, Integer> last = new HashMap<>();
    inbox.numbers().forEach(number -> last.put(number / 2, number));
    assertThat(IntStream.range(0, 100)).allMatch(key -> last.get(key) == 2 * key + 1);
  }

  @Test
  void aBacklogLosesItsLeastImportantFirst() throws Exception {
    String queue = unique("short");

    fill(broker, "queue://" + queue, 0, 8, 100, true);
    fill(broker, "queue://" + queue, 8, 20, 100, false);

    awaitCount(broker, queue, 10);
    assertThat(drain(broker, queue, 10)).isEqualTo(ranges(0, 8, 26, 28));
  }

  @Test
  void aSubscriptionLosesItsLeastImportantFirst() throws Exception {
    String topic = unique("short");
    String witness = unique("short");
    try (Connection brief = clients.connect(broker.nativeUrl(), "away")) {
      Session session = brief.createSession(false, Session.AUTO_ACKNOWLEDGE);
      session.createDurableSubscriber(session.createTopic(topic), "d");
    }

    fill(broker, "topic://" + topic, 0, 8, 100, true);
    fill(broker, "topic://" + topic, 8, 20, 100, false);
    fill(broker, "queue://" + witness, 0, 20, 100, false);
    awaitCount(broker, witness, 10);

    Session back = transacted(broker, "away");
    assertThat(drain(back, back.createDurableSubscriber(back.createTopic(topic), "d"), 10))
        .isEqualTo(ranges(0, 8, 26, 28));
  }

  @Test
  void aSweepBringsNoBulkAheadOfUrgentMessages() throws Exception {
    String queue = unique("deep");
    fill(broker, "queue://" + queue, 0, 11_000, 100, false);
    awaitCount(broker, queue, 11_000);

    fill(broker, "queue://" + queue, 11_000, 500, 100, true);

    Session session = transacted(broker, null);
    assertThat(drain(session, session.createConsumer(session.createQueue(queue)), 600))
        .isEqualTo(ranges(11_000, 11_500, 0, 100));
  }

  @Test
  @Tag(Matrix.SLOW)
  void bulkGoesFirstFromBehindMoreUrgentMessagesThanOneSweepSees() throws Exception {
    String queue = unique("deep");

    fill(broker, "queue://" + queue, 0, 10_000, 100, false);
    fill(broker, "queue://" + queue, 10_000, 12_000, 100, true);

    awaitCount(broker, queue, 15_000);
    assertThat(drain(broker, queue, 15_000)).isEqualTo(ranges(10_000, 22_000, 7000, 10_000));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1500})
  @Tag(Matrix.SLOW)
  void bulkGoesFirstFromDiskToo(int moreUrgent) throws Exception {
    Broker own =
        start(
            Matrix.broker()
                .with("persistent", true)
                .with("memory", 8_000_000)
                .withHeap("256m")
                .withPolicy(POLICY));

    fill(own, "queue://stored.a", 0, 4000, 10_000, true);
    fill(own, "queue://stored.a", 4000, 2000, 10_000, false);
    fill(own, "queue://stored.a", 6000, moreUrgent, 10_000, true);

    awaitCount(own, "stored.a", 5000);
    assertThat(drain(own, "stored.a", 5000))
        .isEqualTo(moreUrgent == 0 ? ranges(0, 4000, 5000, 6000) : ranges(500, 4000, 6000, 7500));
    await().until(() -> own.memoryInUse() < 1_000_000);
  }
}
