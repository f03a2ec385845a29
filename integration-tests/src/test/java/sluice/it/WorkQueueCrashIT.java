package sluice.it;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Backlogs.fill;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Threads;

/**
 * The work-queue recipes after a {@code kill -9}. Each queue is filled first, and most have a
 * worker with an open transaction when the broker dies.
 */
@Tag(Matrix.SLOW)
class WorkQueueCrashIT extends BrokerTest {
  private static final String POLICY =
      """
      fields:
        customer: {json: order.customer}
      policies:
        - {when: {queue: [guaranteed, aging], selector: "key = 'urgent'"}, importance: high}
        - {when: {queue: guaranteed, selector: "key = 'routine'"}, guarantee: 10%}
        - {when: {queue: aging, selector: "key = 'routine'", older-than: 1 s}, importance: critical}
        - {when: {queue: weighted}, fair: {by: key, weights: {gold: 3}}}
        - {when: {queue: retried}, retry: {delay: 20 ms, max-delay: 160 ms}}
        - {when: {queue: commands}, limit: {in-flight: 1, per: {property: key}}}
        - {when: {queue: rated}, limit: {rate: 10/s, per: {property: key}}}
        - {when: {queue: reindex}, replace: {by: key, quiet: 2 s}}
        - {when: {queue: bodies}, fair: {by: customer}}
        - when: {queue: groups}
          limit: {in-flight: 1, per: {property: JMSXGroupID}}
          window: {messages: 1, patience: 1 h}
        - {when: {queue: nightly}, limit: {rate: 500/s}}
      """;
  private static final String PAUSE =
      """
        - {when: {queue: nightly, condition: closed}, pause: true}
      conditions:
        closed: {days: [mon, tue, wed, thu, fri, sat, sun]}
      """;
  private static final int COMMANDS = 5000;
  private static final int DEVICES = 50;
  private static final int WORKERS = 8;

  private Broker broker;
  private long filledNanos;
  private final List<Integer> commandsDone = new CopyOnWriteArrayList<>();

  @BeforeAll
  void fillAndCrash() throws Exception {
    broker =
        share(
            Matrix.broker()
                .with("persistent", true)
                .with("dead-letters", "failed")
                .withPolicy(POLICY));
    broker.reload(POLICY + PAUSE);
    send("guaranteed", 250, number -> number < 200 ? "urgent" : "routine");
    send("aging", 105, number -> number < 100 ? "urgent" : "routine");
    filledNanos = System.nanoTime();
    send("weighted", 400, number -> number < 200 ? "free" : "gold");
    send("retried", 21, number -> number == 0 ? "bad" : "good");
    send("commands", COMMANDS, number -> "device " + number % DEVICES);
    send("rated", 2000, number -> "noisy");
    send("nightly", 200, number -> "job");
    sendToGroups(1500, number -> "long");
    Session session = transacted();
    MessageProducer producer = session.createProducer(session.createQueue("bodies"));
    for (int number = 0; number < 105; number++) {
      producer.send(session.createTextMessage(bodyOf(number < 100 ? "large" : "small")));
    }
    session.commit();

    MessageConsumer commands = session.createConsumer(session.createQueue("commands"));
    while (commandsDone.size() < 120) {
      commandsDone.add(numberOf(next(commands)));
      session.commit();
    }
    next(commands);
    for (String queue : List.of("guaranteed", "weighted", "retried", "rated", "groups")) {
      next(consumer(transacted(), queue));
    }
    send("reindex", 30, number -> "record");

    broker.jvm().close();
    clients.abandon();
    broker.start();
  }

  @Test
  void routineJobsGetTheirGuarantee() throws Exception {
    assertThat(keys("guaranteed", 100)).filteredOn("routine"::equals).hasSizeBetween(9, 11);
  }

  @Test
  void routineJobsKeepTheirAge() throws Exception {
    Threads.sleepUntil(filledNanos + MILLISECONDS.toNanos(1100));

    assertThat(keys("aging", 5)).containsOnly("routine");
  }

  @Test
  void weightsHoldAndATenantAloneGetsAll() throws Exception {
    List<String> keys = keys("weighted", 400);

    assertThat(keys.subList(0, 100)).filteredOn("gold"::equals).hasSizeBetween(74, 76);
    assertThat(keys.subList(300, 400)).containsOnly("free");
  }

  /** Classic's client tells the broker of a failure only when its consumer closes. */
  @Test
  void aBadJobWaitsEverLongerAndEndsAsADeadLetter() throws Exception {
    Inbox dead = Inbox.of(consumer(session(), "ActiveMQ.DLQ"));
    Connection connection = clients.connect(broker.nativeUrl(), null);
    List<Integer> good = new ArrayList<>();
    List<Long> triedNanos = new ArrayList<>();
    while (dead.size() == 0 || good.size() < 20) {
      try (Session session = connection.createSession(true, Session.SESSION_TRANSACTED)) {
        MessageConsumer consumer = consumer(session, "retried");
        Message job;
        while ((job = consumer.receive(500)) != null && keyOf(job).equals("good")) {
          good.add(numberOf(job));
          session.commit();
        }
        if (job != null) {
          triedNanos.add(System.nanoTime());
        }
      }
    }

    assertThat(dead.numbers()).containsExactly(0);
    assertThat(good).containsExactlyInAnyOrderElementsOf(numbers(21).subList(1, 21));
    assertThat(triedNanos).hasSizeBetween(6, 10);
    for (int i = 1; i < triedNanos.size(); i++) {
      assertThat(triedNanos.get(i) - triedNanos.get(i - 1))
          .isGreaterThanOrEqualTo(MILLISECONDS.toNanos(Math.min(160, 10L << i)));
    }
  }

  @Test
  void eachDevicesCommandsGoOnOneAtATimeAndInOrder() throws Exception {
    Set<Integer> busy = ConcurrentHashMap.newKeySet();
    AtomicBoolean overlapped = new AtomicBoolean();
    CountDownLatch allBusy = new CountDownLatch(WORKERS);
    for (int worker = 0; worker < WORKERS; worker++) {
      consumer(session(), "commands")
          .setMessageListener(
              message -> {
                int number = numberOf(message);
                overlapped.compareAndSet(false, !busy.add(number % DEVICES));
                allBusy.countDown();
                if (allBusy.getCount() > 0) {
                  await().until(() -> allBusy.getCount() == 0);
                }
                commandsDone.add(number);
                busy.remove(number % DEVICES);
              });
    }
    await().atMost(90, SECONDS).until(() -> commandsDone.size() >= COMMANDS);

    assertThat(overlapped).isFalse();
    assertThat(commandsDone.stream().sorted().toList()).isEqualTo(numbers(COMMANDS));
    for (int device : numbers(DEVICES)) {
      assertThat(commandsDone.stream().filter(number -> number % DEVICES == device).toList())
          .isSorted();
    }
  }

  @Test
  void aQuietTenantPassesOneThatIsAtItsRate() throws Exception {
    send("rated", 4, number -> "quiet");

    assertThat(keys("rated", 20)).filteredOn("quiet"::equals).hasSize(4);
  }

  @Test
  void aRecordThatKeptChangingIsOneJob() throws Exception {
    MessageConsumer consumer = consumer(session(), "reindex");

    assertThat(numberOf(next(consumer))).isEqualTo(29);
    await().untilAsserted(() -> assertThat(broker.count("reindex")).isZero());
  }

  @Test
  void aPauseStillHoldsAndItsBacklogDrainsAfterwards() throws Exception {
    MessageConsumer consumer = consumer(session(), "nightly");
    assertThat(consumer.receive(300)).isNull();

    broker.reload(POLICY);

    assertThat(receive(consumer, 200)).isEqualTo(numbers(200));
  }

  @Test
  void tenantsThatAreNamedInTheirBodiesTakeTurns() throws Exception {
    MessageConsumer consumer = consumer(session(), "bodies");
    List<String> bodies = new ArrayList<>();
    while (bodies.size() < 10) {
      bodies.add(((TextMessage) next(consumer)).getText());
    }

    assertThat(bodies).filteredOn(bodyOf("small")::equals).hasSize(5);
  }

  @Test
  void otherGroupsPassTheBacklogOfOneWhoseWorkerIsBusy() throws Exception {
    assertThat(numberOf(next(consumer(transacted(), "groups")))).isZero();
    MessageConsumer idle = consumer(session(), "groups");
    sendToGroups(20, number -> "other " + number % 4);

    assertThat(receive(idle, 20)).containsExactlyInAnyOrderElementsOf(numbers(20));
  }

  private void send(String queue, int count, IntFunction<String> key) throws JMSException {
    fill(
        clients.connect(broker.nativeUrl(), null),
        "queue://" + queue,
        count,
        100,
        PERSISTENT,
        (message, number) -> message.setStringProperty("key", key.apply(number)));
  }

  private void sendToGroups(int count, IntFunction<String> group) throws JMSException {
    fill(
        clients.connect(broker.nativeUrl(), null),
        "queue://groups",
        count,
        100,
        PERSISTENT,
        (message, number) -> message.setStringProperty("JMSXGroupID", group.apply(number)));
  }

  private List<String> keys(String queue, int count) throws JMSException {
    MessageConsumer consumer = consumer(session(), queue);
    List<String> keys = new ArrayList<>();
    while (keys.size() < count) {
      keys.add(keyOf(next(consumer)));
    }
    return keys;
  }

  private Session session() throws JMSException {
    return clients.session(broker.nativeUrl(), null);
  }

  private Session transacted() throws JMSException {
    return clients
        .connect(broker.nativeUrl(), null)
        .createSession(true, Session.SESSION_TRANSACTED);
  }

  private static MessageConsumer consumer(Session session, String queue) throws JMSException {
    return session.createConsumer(session.createQueue(queue));
  }

  private static String keyOf(Message message) throws JMSException {
    return message.getStringProperty("key");
  }

  private static String bodyOf(String customer) {
    return "{\"order\": {\"customer\": \"" + customer + "\"}}";
  }
}
