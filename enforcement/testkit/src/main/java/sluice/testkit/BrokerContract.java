package sluice.testkit;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static sluice.spi.dispatch.Settlement.ACKNOWLEDGED;
import static sluice.spi.dispatch.Settlement.EXPIRED;
import static sluice.spi.dispatch.Settlement.FAILED;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import sluice.spi.BrokerFeature;
import sluice.spi.dispatch.Settlement;
import sluice.testkit.BrokerUnderTest.TestConsumer;

/**
 * What every broker must do once its adapter connects it to the core. An adapter's test extends
 * this class.
 */
public abstract class BrokerContract {
  private static final AtomicInteger QUEUES = new AtomicInteger();
  private static final String URGENT_FIRST =
      "policies: [{when: {selector: \"kind = 'urgent'\"}, importance: high}]";

  /** A new one for each test. */
  protected final String queue = "contract." + QUEUES.incrementAndGet();

  private final List<TestConsumer> consumers = new ArrayList<>();

  protected abstract BrokerUnderTest broker();

  /** Puts a policy file in force before it returns. */
  protected abstract void enforce(String policyFile) throws Exception;

  /** How the core has heard that this test's deliveries ended, in order. */
  protected abstract List<Settlement> settlements();

  /** Whether the core holds a message or a producer back for a policy's limit. */
  protected abstract boolean waitsForLimit();

  /** The messages that the core has dropped since the test began. */
  protected abstract long dropped();

  /** What the adapter declares that it lacks. The tests of those features are skipped. */
  protected Set<BrokerFeature> unsupported() {
    return Collections.emptySet();
  }

  @AfterEach
  final void closeConsumers() throws Exception {
    for (TestConsumer consumer : consumers) {
      consumer.close();
    }
  }

  @Test
  final void aPacedQueueDeliversEachMessageOnceAndInOrder() throws Exception {
    enforce("policies: [{limit: {rate: 200/s}}]");
    TestConsumer consumer = subscribe();
    List<String> sent = sendNumbered(100);

    assertThat(take(consumer, 100)).isEqualTo(sent);
    assertNothingIsLeft(consumer);
  }

  @Test
  final void aLimitHoldsMessagesUntilItIsLifted() throws Exception {
    enforce("policies: [{limit: {rate: 1/h}}]");
    List<String> sent = sendNumbered(5);
    TestConsumer consumer = subscribe();
    assertThat(take(consumer, 1)).containsExactly("0");
    eventually().until(this::waitsForLimit);
    assertThat(consumer.poll()).isNull();

    enforce("policies: []");

    assertThat(take(consumer, 4)).isEqualTo(sent.subList(1, 5));
  }

  @Test
  final void aLimitHoldsAProducerUntilItIsLifted() throws Exception {
    needs(BrokerFeature.PRODUCER_LIMITS);
    enforce("policies: [{when: {operation: publish}, limit: {rate: 1/h}}]");
    FutureTask<List<String>> sending = new FutureTask<>(() -> sendNumbered(5));
    new Thread(sending).start();
    eventually().until(this::waitsForLimit);
    assertThat(sending).isNotDone();

    enforce("policies: []");

    assertThat(take(subscribe(), 5)).isEqualTo(sending.get(30, SECONDS));
  }

  @Test
  final void importantMessagesOvertakeABacklogAndKeepTheirOwnOrder() throws Exception {
    needs(BrokerFeature.OVERTAKING);
    enforce(URGENT_FIRST);
    sendNumbered(3);
    send(new MessageContent("a").with("kind", "urgent"));
    send(new MessageContent("b").with("kind", "urgent"));

    assertThat(take(subscribe(), 5)).containsExactly("a", "b", "0", "1", "2");
  }

  @Test
  final void nothingOvertakesItsOwnGroup() throws Exception {
    needs(BrokerFeature.OVERTAKING);
    enforce(URGENT_FIRST);
    send(new MessageContent("first").with("JMSXGroupID", "order"));
    send(new MessageContent("second").with("JMSXGroupID", "order").with("kind", "urgent"));
    send(new MessageContent("free").with("kind", "urgent"));

    assertThat(take(subscribe(), 3)).containsExactly("free", "first", "second");
  }

  @Test
  final void tenantsTakeTurns() throws Exception {
    needs(BrokerFeature.SHARES);
    enforce("policies: [{fair: {by: tenant}}]");
    for (String text : Arrays.asList("a1", "a2", "a3", "b1", "b2", "c1")) {
      send(new MessageContent(text).with("tenant", text.substring(0, 1)));
    }

    assertThat(take(subscribe(), 6)).containsExactly("a1", "b1", "c1", "a2", "b2", "a3");
  }

  @Test
  final void aBacklogOverItsLimitLosesItsOldest() throws Exception {
    needs(BrokerFeature.DROPS);
    enforce("policies: [{when: {queue: contract.*}, max-backlog: 3, on-drop: discard}]");
    sendNumbered(8);
    eventually().until(() -> dropped() == 5);

    assertThat(take(subscribe(), 3)).containsExactly("5", "6", "7");
  }

  @Test
  final void onlyTheNewestValueOfAKeyIsDelivered() throws Exception {
    needs(BrokerFeature.DROPS);
    enforce("policies: [{when: {queue: contract.*}, replace: {by: key}}]");
    for (String text : Arrays.asList("a1", "b1", "a2")) {
      send(new MessageContent(text).with("key", text.substring(0, 1)));
    }
    eventually().until(() -> dropped() == 1);

    assertThat(take(subscribe(), 2)).containsExactlyInAnyOrder("a2", "b1");
  }

  @Test
  final void aConsumerGetsTheShapedCopyAndTheOriginalStays() throws Exception {
    needs(BrokerFeature.SHAPING);
    enforce(
        "shapers: {quiet: {strip: {properties: [secret]}}}\npolicies: [{when: {queue: contract.*}, shape: quiet}]");
    send(new MessageContent("text").with("secret", "1").with("other", "2"));

    TestConsumer first = subscribe();
    MessageContent shaped = receive(first);
    assertThat(shaped.text).isEqualTo("text");
    assertThat(shaped.properties).containsEntry("other", "2").doesNotContainKey("secret");

    first.close();
    enforce("policies: []");
    assertThat(receive(subscribe()).properties).containsEntry("secret", "1");
  }

  @Test
  final void aCapRefusesSubscribersUntilOneLeaves() throws Exception {
    needs(BrokerFeature.SUBSCRIBER_CAPS);
    enforce("subscribers: {max: 1}");
    TestConsumer first = subscribe();

    assertThatThrownBy(this::subscribe).hasMessageContaining("subscriber");

    first.close();
    eventually().ignoreExceptions().until(() -> subscribe() != null);
  }

  @Test
  final void aMessageIsAcknowledgedOnlyAtItsCommit() throws Exception {
    enforce("policies: []");
    sendNumbered(2);
    TestConsumer consumer = subscribe();
    receive(consumer);
    receive(consumer);
    assertThat(settlements()).isEmpty();

    consumer.commit();

    eventually()
        .untilAsserted(() -> assertThat(settlements()).containsExactly(ACKNOWLEDGED, ACKNOWLEDGED));
  }

  @Test
  final void aRolledBackMessageHasFailed() throws Exception {
    enforce("policies: []");
    sendNumbered(1);
    TestConsumer consumer = subscribe();
    receive(consumer);

    consumer.rollBack();

    eventually().untilAsserted(() -> assertThat(settlements()).containsExactly(FAILED));
  }

  @Test
  final void aMessageThatAClosingConsumerLeavesHasFailedAndIsSettledAgain() throws Exception {
    enforce("policies: []");
    sendNumbered(1);
    TestConsumer first = subscribe();
    receive(first);

    first.close();
    take(subscribe(), 1);

    eventually()
        .untilAsserted(() -> assertThat(settlements()).containsExactly(FAILED, ACKNOWLEDGED));
  }

  @Test
  final void aMessageThatExpiresAtItsConsumerHasExpired() throws Exception {
    enforce("policies: []");
    assertExpiresAt(subscribe(), this::send);
  }

  /** Sends one message. */
  protected interface Sender {
    void send(MessageContent message) throws Exception;
  }

  protected final void assertExpiresAt(TestConsumer consumer, Sender sender) {
    // One that expires before it is dispatched is no delivery, so this may need several tries.
    eventually()
        .until(
            () -> {
              sender.send(new MessageContent("brief").expiringAfter(200));
              long sentMillis = System.currentTimeMillis();
              eventually().until(() -> System.currentTimeMillis() > sentMillis + 250);
              assertThat(consumer.poll()).isNull();
              return !settlements().isEmpty();
            });

    assertThat(settlements()).containsOnly(EXPIRED);
  }

  /** Skips the test unless the adapter claims all of these. */
  protected final void needs(BrokerFeature... features) {
    for (BrokerFeature feature : features) {
      assumeFalse(unsupported().contains(feature), "the adapter does not claim " + feature);
    }
  }

  protected static ConditionFactory eventually() {
    return await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofMillis(2))
        .pollInSameThread();
  }

  protected static MessageContent receive(TestConsumer consumer) {
    return eventually()
        .until(() -> Optional.ofNullable(consumer.poll()), Optional::isPresent)
        .get();
  }

  /** Receives and commits that many messages, one by one, and returns their texts. */
  protected static List<String> take(TestConsumer consumer, int count) throws Exception {
    List<String> texts = new ArrayList<>();
    while (texts.size() < count) {
      texts.add(receive(consumer).text);
      consumer.commit();
    }
    return texts;
  }

  protected final TestConsumer subscribe() throws Exception {
    return subscribe(queue);
  }

  protected final TestConsumer subscribe(String name) throws Exception {
    TestConsumer consumer = broker().subscribe(name);
    consumers.add(consumer);
    return consumer;
  }

  protected final void send(MessageContent message) throws Exception {
    broker().send(queue, message);
  }

  protected final List<String> sendNumbered(int count) throws Exception {
    List<String> texts = new ArrayList<>();
    for (int number = 0; number < count; number++) {
      texts.add(String.valueOf(number));
      send(new MessageContent(String.valueOf(number)));
    }
    return texts;
  }

  protected final void assertNothingIsLeft(TestConsumer consumer) throws Exception {
    send(new MessageContent("last"));
    assertThat(take(consumer, 1)).containsExactly("last");
  }
}
