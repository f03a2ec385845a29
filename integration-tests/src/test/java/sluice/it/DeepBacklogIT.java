package sluice.it;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/** Tenants whose stored jobs are far more than Sluice has memory for still take turns. */
@Tag(Matrix.SLOW)
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DeepBacklogIT extends BrokerTest {
  private static final String FAIR = "policies: [{fair: {by: tenant}, window: {patience: 50 ms}}]";
  private static final String WEIGHTED =
      "policies: [{fair: {by: tenant, weights: {other: 2}}, window: {patience: 50 ms}}]";
  private static final List<String> TENANTS = List.of("a", "b", "c");
  private static final int EACH = 25_000;
  private static final int PER_COMMIT = 250;

  /** By tenant or group, the number that must come next. */
  private final Map<String, Integer> due = new HashMap<>();

  private final Map<String, Integer> sent = new HashMap<>();
  private Broker broker;
  private MessageProducer sender;

  @BeforeEach
  void forgetEarlierTests() {
    due.clear();
    sent.clear();
    sender = null;
  }

  @ParameterizedTest
  @ValueSource(strings = {FAIR, WEIGHTED})
  void tenantsShareAndEachGetsEveryJobOnceAndInOrder(String policy) throws Exception {
    startWith(policy);
    Session producer = transacted();
    for (String tenant : TENANTS) {
      send(producer, tenant, EACH);
    }
    Session worker = transacted();
    MessageConsumer consumer = consumerOf(worker);

    Map<String, Integer> shares = take(worker, consumer, 3 * EACH / 2);
    assertThat(shares.values()).hasSize(3).allMatch(count -> count > 0.75 * EACH / 2);
    // What was read ahead is counted once.
    await().until(() -> broker.count("jobs") == 3 * EACH / 2);

    // A rolled-back batch, and new jobs behind the old, while the rest is taken.
    CompletableFuture<?> more =
        CompletableFuture.runAsync(
            () -> {
              try {
                for (int round = 0; round < 12; round++) {
                  fill(producer, TENANTS.get(round % 3), -PER_COMMIT, PER_COMMIT / 2, null);
                  producer.rollback();
                  send(producer, TENANTS.get(round % 3), 1000);
                }
              } catch (JMSException e) {
                throw new IllegalStateException(e);
              }
            });
    take(worker, consumer, 3 * EACH / 2 + 12_000);
    more.get();
    assertAllWereTaken();
  }

  @Test
  void theyShareAgainAfterACrashAndTheStockBrokerHasTheRest() throws Exception {
    startWith(FAIR);
    Session producer = transacted();
    for (String tenant : TENANTS) {
      send(producer, tenant, EACH);
    }
    Session worker = transacted();
    take(worker, consumerOf(worker), 3000);

    crash().start();
    worker = transacted();
    MessageConsumer consumer = consumerOf(worker);
    int taken = 3000;
    // It takes a moment to find the later tenants again.
    for (; take(worker, consumer, PER_COMMIT).size() < 3; taken += PER_COMMIT) {
      assertThat(taken).isLessThan(EACH);
      Thread.sleep(200);
    }
    assertThat(take(worker, consumer, 15_000).values()).hasSize(3).allMatch(count -> count > 3000);

    crash().withoutAgent().start();
    worker = transacted();
    consumer = consumerOf(worker);
    Map<String, Integer> rest = new HashMap<>();
    for (int left = 3 * EACH - taken - PER_COMMIT - 15_000; left > 0; left--) {
      Message job = next(consumer);
      String tenant = job.getStringProperty("tenant");
      assertThat(job.getIntProperty("number")).isGreaterThanOrEqualTo(due.get(tenant));
      rest.merge(tenant, 1, Integer::sum);
      if (left % PER_COMMIT == 1) {
        worker.commit();
      }
    }
    rest.forEach((tenant, count) -> due.merge(tenant, count, Integer::sum));
    assertAllWereTaken();
  }

  @Test
  void aGroupAcrossTenantsKeepsItsOrderThroughAnEditAndAPurgeLeavesNothing() throws Exception {
    startWith(FAIR);
    Session producer = transacted();
    int grouped = 0;
    for (String tenant : TENANTS) {
      send(producer, tenant, EACH / 2);
      fill(producer, tenant, grouped++, 1, "group");
      send(producer, tenant, EACH / 2);
    }
    sent.put("group", grouped);
    Session worker = transacted();
    MessageConsumer consumer = consumerOf(worker);

    take(worker, consumer, EACH);
    broker.reload(WEIGHTED);
    take(worker, consumer, 2 * EACH + grouped);
    assertAllWereTaken();

    consumer.close();
    for (String tenant : TENANTS) {
      send(producer, tenant, EACH / 2);
    }
    broker.purge("jobs");
    due.putAll(sent);
    send(producer, "b", 10);
    take(worker, consumerOf(worker), 10);
    assertAllWereTaken();
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void noPurgedMessageComesBackOnceItsPageIsDeleted() throws Exception {
    startWith(FAIR);
    Session producer = transacted();
    for (String tenant : TENANTS) {
      send(producer, tenant, EACH);
    }
    Session worker = transacted();
    try (MessageConsumer consumer = consumerOf(worker)) {
      take(worker, consumer, 2000);
    }

    broker.purge("jobs");
    SECONDS.sleep(2); // The broker deletes the pages in the background, and does not say when.
    due.putAll(sent);
    send(producer, "b", 10);

    take(worker, consumerOf(worker), 10);
    assertAllWereTaken();
  }

  /** The far broker would drop a message that came after a later one of the same producer. */
  @Test
  @Tag(Matrix.CLASSIC)
  void aBridgeTakesAllOfItInTheProducersOrderAfterARestart() throws Exception {
    Broker far =
        start(
            Matrix.broker()
                .with("extension", "ClassicSetUps")
                .with("name", "far")
                .with("audited", true));
    broker =
        start(
            small(FAIR)
                .with("extension", "ClassicSetUps")
                .with("network", "static:(" + far.url() + ")"));
    Session producer = transacted();
    for (String tenant : TENANTS) {
      send(producer, tenant, EACH);
    }
    crash().start();

    Session worker =
        clients.connect(far.nativeUrl(), null).createSession(true, Session.SESSION_TRANSACTED);
    take(worker, consumerOf(worker), 3 * EACH);
    assertAllWereTaken();
  }

  private void startWith(String policy) throws Exception {
    broker = start(small(policy));
  }

  /** Sluice has an eighth of this heap. Small pages keep the broker itself within it. */
  private static Broker small(String policy) throws Exception {
    return Matrix.broker()
        .with("persistent", true)
        .with("memory", 16_000_000)
        .with("store", 1L << 40)
        .withHeap("128m")
        .withPolicy(policy);
  }

  private Broker crash() {
    broker.jvm().close();
    clients.abandon();
    return broker;
  }

  private void send(Session session, String tenant, int count) throws JMSException {
    for (int left = count; left > 0; left -= PER_COMMIT) {
      int batch = Math.min(left, PER_COMMIT);
      fill(session, tenant, sent.merge(tenant, batch, Integer::sum) - batch, batch, null);
      session.commit();
    }
  }

  private void fill(Session session, String tenant, int first, int count, String group)
      throws JMSException {
    if (sender == null) {
      sender = session.createProducer(session.createQueue("jobs"));
    }
    for (int number = first; number < first + count; number++) {
      Message job = session.createTextMessage("job");
      job.setStringProperty("tenant", tenant);
      job.setIntProperty("number", number);
      if (group != null) {
        job.setStringProperty("JMSXGroupID", group);
      }
      sender.send(job);
    }
  }

  /** Checks the order, and returns how many each tenant got. */
  private Map<String, Integer> take(Session worker, MessageConsumer consumer, int count)
      throws JMSException {
    Map<String, Integer> shares = new HashMap<>();
    for (int taken = 1; taken <= count; taken++) {
      Message job = next(consumer);
      String group = job.getStringProperty("JMSXGroupID");
      String sequence = group != null ? group : job.getStringProperty("tenant");
      assertThat(job.getIntProperty("number"))
          .as(sequence)
          .isEqualTo(due.merge(sequence, 1, Integer::sum) - 1);
      shares.merge(sequence, 1, Integer::sum);
      if (taken % 50 == 0 || taken == count) {
        worker.commit();
      }
    }
    return shares;
  }

  private void assertAllWereTaken() {
    assertThat(due).isEqualTo(sent);
    await().atMost(30, SECONDS).until(() -> broker.count("jobs") == 0);
  }

  private Session transacted() throws JMSException {
    return clients
        .connect(broker.nativeUrl(), null)
        .createSession(true, Session.SESSION_TRANSACTED);
  }

  private static MessageConsumer consumerOf(Session session) throws JMSException {
    return session.createConsumer(session.createQueue("jobs"));
  }
}
