package sluice.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Jvm;

/** The work-queue keys on a broker with a store, and with less memory than its backlogs need. */
class WorkQueueIT extends BrokerTest {
  private static final String POLICY =
      """
      fields:
        customer: {json: order.customer}
        region: {xml: order/@region}
      policies:
        - {when: {queue: read.*, selector: "customer = 'é😀' OR region = 'é😀'"}, importance: high}
        - {when: {queue: rated.*}, limit: {rate: 1/h, per: {property: key}}}
        - {when: {queue: paused.*, selector: "key = 'held'"}, pause: true}
        - {when: {queue: even.*}, fair: {by: key}}
        - {when: {queue: weighted.*}, fair: {by: key, weights: {gold: 3}}}
        - {when: {queue: serial.*}, limit: {in-flight: 1, per: {property: key}}}
        - when: {queue: groups.*}
          limit: {in-flight: 1, per: {property: JMSXGroupID}}
          window: {messages: 1, patience: 1 h}
        - {when: {queue: retried.*}, retry: {delay: 1 h}}
        - {when: {queue: guarded.*}, breaker: {probe: 20 ms}}
      """;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = share(small().listen("amqp"));
  }

  @ParameterizedTest(name = "delivery mode {0}")
  @ValueSource(ints = {DeliveryMode.PERSISTENT, DeliveryMode.NON_PERSISTENT})
  void aTenantPassesALimitedBacklogThatIsOnDisk(int mode) throws Exception {
    String queue = "queue://" + unique("rated");
    Session session = clients.session(broker.nativeUrl(), null);
    MessageConsumer consumer = clients.consumer(broker.nativeUrl(), null, queue);
    send(session, queue, 1200, 5000, mode, "noisy" + mode);
    assertThat(keyOf(next(consumer))).isEqualTo("noisy" + mode);

    for (String tenant : List.of("a" + mode, "b" + mode, "c" + mode)) {
      send(session, queue, 1, 100, mode, tenant);
      assertThat(keyOf(next(consumer))).isEqualTo(tenant);
    }
  }

  @Test
  void statusNamesABusyKeyAndWhyItWaits() throws Exception {
    String name = unique("rated");
    MessageConsumer consumer = consumer(broker.nativeUrl(), "queue://" + name);
    send(
        clients.session(broker.nativeUrl(), null),
        "queue://" + name,
        8,
        100,
        DeliveryMode.PERSISTENT,
        "a\nb");
    next(consumer);

    Jvm status = Jvm.command("status", broker.jvm().pid());

    assertThat(status.awaitExit()).isZero();
    assertThat(status.output())
        .anyMatch(
            line -> line.matches(" *holds: .*'" + name + "' .* for the limit of .* in policy .*"))
        .anyMatch(
            line -> line.matches(" *busy key: *'a.+b' in '" + name + "': 7 waiting since .*"));
  }

  @Test
  void statusNamesTheBusyKeysOfAQueueThatIsOnlyFair() throws Exception {
    String name = unique("even");
    send(
        clients.session(broker.nativeUrl(), null),
        "queue://" + name,
        8,
        100,
        DeliveryMode.PERSISTENT,
        "large");
    next(transactedConsumer("queue://" + name));

    Jvm status = Jvm.command("status", broker.jvm().pid());

    assertThat(status.output())
        .anyMatch(
            line -> line.matches(" *busy key: *'large' in '" + name + "': 8 waiting since .*"));
  }

  @Test
  void pausedMessagesAreSeenByBrowsersAndSelectorsReachTheOthers() throws Exception {
    String name = unique("paused");
    Session session = clients.session(broker.nativeUrl(), null);
    for (String key : List.of("held", "unwanted", "wanted")) {
      send(session, "queue://" + name, 100, 100, DeliveryMode.PERSISTENT, key);
    }

    MessageConsumer consumer =
        session.createConsumer(session.createQueue(name), "key <> 'unwanted'");
    for (int number = 0; number < 100; number++) {
      Message message = next(consumer);
      assertThat(keyOf(message) + numberOf(message)).isEqualTo("wanted" + number);
    }
    QueueBrowser browser = session.createBrowser(session.createQueue(name), "key = 'held'");
    assertThat(Collections.list((Enumeration<?>) browser.getEnumeration())).hasSize(100);
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "amqp"})
  void eachDevicesCommandsRunOneAtATimeAndInOrder(String scheme) throws Exception {
    String queue = "queue://" + unique("serial");
    Traffic.send(
        clients.session(broker.nativeUrl(), null),
        queue,
        1000,
        100,
        DeliveryMode.PERSISTENT,
        (message, number) -> message.setStringProperty("key", "device " + number % 20));
    Set<Integer> busy = ConcurrentHashMap.newKeySet();
    AtomicBoolean overlapped = new AtomicBoolean();
    List<Integer> done = new CopyOnWriteArrayList<>();
    for (int worker = 0; worker < 4; worker++) {
      consumer(broker.url(scheme), queue)
          .setMessageListener(
              message -> {
                int number = numberOf(message);
                overlapped.compareAndSet(false, !busy.add(number % 20));
                LockSupport.parkNanos(200_000);
                done.add(number);
                busy.remove(number % 20);
              });
    }

    await().atMost(60, SECONDS).until(() -> done.size() >= 1000);
    assertThat(overlapped).isFalse();
    assertThat(done).containsExactlyInAnyOrderElementsOf(numbers(1000));
    numbers(20)
        .forEach(
            device -> assertThat(done.stream().filter(n -> n % 20 == device).toList()).isSorted());
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "amqp"})
  void aJobThatItsWorkerGaveUpWaitsWhileOthersGoOn(String scheme) throws Exception {
    String queue = "queue://" + unique("retried");
    send(clients.session(broker.nativeUrl(), null), queue, 1, 100, DeliveryMode.PERSISTENT, "bad");
    Session failing = transacted(broker.url(scheme));
    next(failing.createConsumer(Clients.destination(failing, queue)));
    failing.close();
    send(
        clients.session(broker.nativeUrl(), null), queue, 20, 100, DeliveryMode.PERSISTENT, "good");

    MessageConsumer consumer = consumer(broker.url(scheme), queue);
    for (int i = 0; i < 20; i++) {
      assertThat(keyOf(next(consumer))).isEqualTo("good");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"own", "compressed", "tcp", "amqp"})
  void fieldsAreFoundInAnyBodyAndBadBodiesAreDelivered(String client) throws Exception {
    String url =
        switch (client) {
          case "own" -> broker.nativeUrl();
          case "compressed" ->
              broker.nativeUrl()
                  + (Matrix.kind().isArtemis()
                      ? "?compressLargeMessage=true"
                      : "?jms.useCompression=true");
          default -> broker.url(client);
        };
    String padding = "x".repeat(150_000);
    List<String> without = List.of("{broken", "[".repeat(5000), "<a>".repeat(5000), " ");
    List<String> with =
        List.of(
            "{\"order\": {\"customer\": \"é😀\"}}",
            "{\"pad\": \"" + padding + "\", \"order\": {\"customer\": \"é😀\"}}",
            "<order region='é😀'>" + padding + "</order>");
    Session session = connect(url).createSession(false, Session.AUTO_ACKNOWLEDGE);
    Queue queue = session.createQueue(unique("read"));
    MessageProducer producer = session.createProducer(queue);
    for (List<String> bodies : List.of(without, with)) {
      for (String body : bodies) {
        producer.send(session.createTextMessage(body));
        BytesMessage bytes = session.createBytesMessage();
        bytes.writeBytes(body.getBytes(UTF_8));
        producer.send(bytes);
      }
    }

    MessageConsumer consumer = session.createConsumer(queue);
    for (List<String> bodies : List.of(with, without)) {
      for (String body : bodies) {
        assertThat(Objects.toString(((TextMessage) next(consumer)).getText(), "").equals(body))
            .isTrue();
        BytesMessage bytes = (BytesMessage) next(consumer);
        assertThat(bytes.getBodyLength()).isEqualTo(body.getBytes(UTF_8).length);
        assertThat(bytes.propertyExists("customer")).isFalse();
      }
    }
  }

  @Test
  void otherGroupsPassTheBacklogOfOneWhoseWorkerIsBusy() throws Exception {
    String queue = "queue://" + unique("groups");
    Session session = clients.session(broker.nativeUrl(), null);
    Session busy = transacted(broker.nativeUrl());
    MessageConsumer slow = busy.createConsumer(Clients.destination(busy, queue));
    Traffic.send(
        session,
        queue,
        1500,
        2000,
        DeliveryMode.PERSISTENT,
        (message, number) -> message.setStringProperty("JMSXGroupID", "long"));
    next(slow);
    MessageConsumer idle = consumer(broker.nativeUrl(), queue);

    Traffic.send(
        session,
        queue,
        20,
        100,
        DeliveryMode.PERSISTENT,
        (message, number) -> message.setStringProperty("JMSXGroupID", "other " + number % 4));

    assertThat(receive(idle, 20)).containsExactlyInAnyOrderElementsOf(numbers(20));
  }

  /** Both brokers would give up on each job after ten tries or fewer. */
  @Test
  void everyJobOutlastsAnOutage() throws Exception {
    String queue = "queue://" + unique("guarded");
    send(clients.session(broker.nativeUrl(), null), queue, 5, 100, DeliveryMode.PERSISTENT, "job");
    String noDelay =
        "?jms.redeliveryPolicy.initialRedeliveryDelay=0&jms.redeliveryPolicy.redeliveryDelay=0";
    Session session = transacted(broker.nativeUrl() + (Matrix.kind().isArtemis() ? "" : noDelay));
    MessageConsumer consumer = session.createConsumer(Clients.destination(session, queue));
    for (int tries = 0; tries < 100; tries++) {
      next(consumer);
      session.rollback();
    }

    List<Integer> done = new ArrayList<>();
    while (done.size() < 5) {
      Message message = next(consumer);
      assertThat(message.getJMSRedelivered()).isTrue();
      done.add(numberOf(message));
      session.commit();
    }
    assertThat(done).containsExactlyInAnyOrderElementsOf(numbers(5));
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void scheduledMessagesThatFallDueTogetherKeepTheirOrder() throws Exception {
    String queue = "queue://" + unique("retried");
    Inbox inbox = Inbox.of(consumer(broker.nativeUrl(), queue));
    long due = System.currentTimeMillis() + 1000;
    Traffic.send(
        clients.session(broker.nativeUrl(), null),
        queue,
        5,
        100,
        DeliveryMode.NON_PERSISTENT,
        (message, number) -> message.setLongProperty("_AMQ_SCHED_DELIVERY", due));

    inbox.awaitAll(5);
  }

  @Test
  void thePolicyHoldsAfterACrashAndTheStockBrokerReadsWhatIsLeft() throws Exception {
    Broker own = start(small());
    Session session = clients.session(own.nativeUrl(), null);
    send(session, "queue://paused.a", 800, 5000, DeliveryMode.PERSISTENT, "held");
    send(session, "queue://paused.a", 10, 100, DeliveryMode.PERSISTENT, "free");
    send(session, "queue://weighted.a", 200, 100, DeliveryMode.PERSISTENT, "free");
    send(session, "queue://weighted.a", 200, 100, DeliveryMode.PERSISTENT, "gold");
    crash(own).start();

    MessageConsumer paused = clients.consumer(own.nativeUrl(), null, "queue://paused.a");
    for (int number = 0; number < 10; number++) {
      Message message = next(paused);
      assertThat(keyOf(message) + numberOf(message)).isEqualTo("free" + number);
    }
    MessageConsumer weighted = clients.consumer(own.nativeUrl(), null, "queue://weighted.a");
    int gold = 0;
    for (int i = 0; i < 100; i++) {
      gold += keyOf(next(weighted)).equals("gold") ? 1 : 0;
    }
    assertThat(gold).isEqualTo(75);

    crash(own).withoutAgent().start();
    MessageConsumer stock = clients.consumer(own.nativeUrl(), null, "queue://paused.a");
    List<Integer> held = new ArrayList<>();
    while (held.size() < 800) {
      Message message = next(stock);
      if (keyOf(message).equals("held")) {
        held.add(numberOf(message));
      }
    }
    assertThat(held).isEqualTo(numbers(800));
  }

  /** More messages than Sluice has memory for entries, with a pause that ends. */
  @Test
  @Tag(Matrix.SLOW)
  void aBacklogBeyondSluicesMemoryKeepsItsOrderAndLetsASmallTenantPass() throws Exception {
    int count = 60_000;
    Broker own = start(small().with("memory", 48_000_000).withFlag("-Xmx128m"));
    Session session = transacted(own.nativeUrl());
    Traffic.send(
        session,
        "queue://paused.a",
        count,
        10,
        DeliveryMode.PERSISTENT,
        (message, number) -> {
          message.setStringProperty("key", "held");
          if (number % 500 == 0) {
            session.commit();
          }
        });
    send(session, "queue://paused.a", 50, 10, DeliveryMode.PERSISTENT, "free");
    session.commit();
    MessageConsumer consumer = clients.consumer(own.nativeUrl(), null, "queue://paused.a");
    assertThat(receive(consumer, 50)).isEqualTo(numbers(50));

    own.reload("policies: [{retry: {delay: 1 s}}]");

    assertThat(receive(consumer, count)).isEqualTo(numbers(count));
  }

  private Broker crash(Broker victim) {
    victim.jvm().close();
    clients.abandon();
    return victim;
  }

  private MessageConsumer transactedConsumer(String queue) throws JMSException {
    Session session = transacted(broker.nativeUrl());
    return session.createConsumer(Clients.destination(session, queue));
  }

  private Session transacted(String url) throws JMSException {
    return connect(url).createSession(true, Session.SESSION_TRANSACTED);
  }

  private MessageConsumer consumer(String url, String destination) throws JMSException {
    Session session = connect(url).createSession(false, Session.AUTO_ACKNOWLEDGE);
    return session.createConsumer(Clients.destination(session, destination));
  }

  private Connection connect(String url) throws JMSException {
    return url.startsWith("amqp")
        ? clients.adopt(new JmsConnectionFactory(url).createConnection())
        : clients.connect(url, null);
  }

  private static Broker small() throws Exception {
    Broker small = Matrix.broker().with("persistent", true).withPolicy(POLICY);
    return Matrix.kind().isArtemis()
        ? small.with("memory", 3_000_000)
        : small.with("queue-memory", 2_000_000);
  }

  private static void send(Session session, String to, int count, int bytes, int mode, String key)
      throws JMSException {
    Traffic.send(
        session,
        to,
        count,
        bytes,
        mode,
        (message, number) -> message.setStringProperty("key", key));
  }

  private static String keyOf(Message message) throws JMSException {
    return message.getStringProperty("key");
  }
}
