package sluice.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import sluice.spi.BrokerFeature;
import sluice.testkit.BrokerUnderTest.TestConsumer;

/** Adds to the contract what a broker must do whose adapter uses a {@code QueueScheduler}. */
public abstract class WorkQueueContract extends BrokerContract {
  /** Why the oldest messages of this test's queue wait, in the core's words. */
  protected abstract List<String> reasonsForWaiting();

  @Test
  final void aTenantAtItsRateStepsAside() throws Exception {
    needs(BrokerFeature.SUB_QUEUES);
    enforce("policies: [{limit: {rate: 1/h, per: {property: tenant}}}]");
    List<String> noisy = sendAll(500, "a");
    sendAll(1, "b");
    TestConsumer consumer = subscribe();
    assertThat(take(consumer, 2)).containsExactly("a0", "b0");
    sendAll(1, "c");
    assertThat(take(consumer, 1)).containsExactly("c0");
    eventually().until(this::waitsForLimit);

    enforce("policies: []");

    assertThat(take(consumer, 499)).isEqualTo(noisy.subList(1, 500));
  }

  @Test
  final void eachTenantGoesOnAtItsRateAndInItsOrder() throws Exception {
    enforce("policies: [{limit: {rate: 100/s, per: {property: tenant}}}]");
    List<String> first = sendAll(30, "a");
    List<String> second = sendAll(30, "b");

    List<String> taken = take(subscribe(), 60);

    assertThat(taken).containsSubsequence(first).containsSubsequence(second);
  }

  @Test
  final void pausedMessagesWaitUntilThePauseEnds() throws Exception {
    needs(BrokerFeature.SUB_QUEUES);
    enforce("policies: [{when: {selector: \"tenant = 'a'\"}, pause: true}]");
    List<String> paused = sendAll(3, "a");
    List<String> others = sendAll(3, "b");
    TestConsumer consumer = subscribe();
    assertThat(take(consumer, 3)).isEqualTo(others);
    eventually()
        .until(() -> reasonsForWaiting().contains("the end of the pause in policy 'tested'"));
    assertThat(consumer.poll()).isNull();

    enforce("policies: []");

    assertThat(take(consumer, 3)).isEqualTo(paused);
  }

  @Test
  final void aMessageStaysBehindAPausedOneOfItsGroup() throws Exception {
    needs(BrokerFeature.SUB_QUEUES);
    enforce("policies: [{when: {selector: \"tenant = 'a'\"}, pause: true}]");
    send(new MessageContent("first").with("JMSXGroupID", "order").with("tenant", "a"));
    send(new MessageContent("second").with("JMSXGroupID", "order"));
    send(new MessageContent("free"));
    TestConsumer consumer = subscribe();
    assertThat(take(consumer, 1)).containsExactly("free");

    enforce("policies: [{retry: {delay: 1 s}}]");

    assertThat(take(consumer, 2)).containsExactly("first", "second");
  }

  @Test
  final void messagesThatExpireDuringAPauseHoldNothingUpAfterwards() throws Exception {
    enforce("policies: [{when: {selector: \"tenant = 'a'\"}, pause: true}]");
    TestConsumer consumer = subscribe();
    for (int i = 0; i < 50; i++) {
      send(new MessageContent("brief").with("tenant", "a").expiringAfter(300));
    }
    long sentMillis = System.currentTimeMillis();
    eventually()
        .until(() -> consumer.poll() == null && System.currentTimeMillis() > sentMillis + 1500);

    enforce("policies: [{retry: {delay: 1 s}}]");

    assertNothingIsLeft(consumer);
  }

  @Test
  final void whatCameBackBeforeTheQueueWasScheduledGoesFirst() throws Exception {
    enforce("policies: []");
    List<String> sent = sendNumbered(3);
    TestConsumer first = subscribe();
    receive(first);
    first.close();
    enforce("policies: [{guarantee: 10%}]");
    sent.addAll(sendAll(3, "a"));

    assertThat(take(subscribe(), 6)).isEqualTo(sent);
  }

  @Test
  final void weightsDivideTheDeliveries() throws Exception {
    needs(BrokerFeature.SHARES);
    enforce("policies: [{fair: {by: tenant, weights: {g: 3}}}]");
    sendAll(100, "f");
    sendAll(100, "g");

    assertThat(take(subscribe(), 80).stream().filter(text -> text.startsWith("g"))).hasSize(60);
  }

  @Test
  final void tenantsThatAreNamedInTheirBodiesTakeTurns() throws Exception {
    needs(BrokerFeature.SHARES);
    enforce("fields: {tenant: {json: tenant}}\npolicies: [{fair: {by: tenant}}]");
    List<String> sent = new ArrayList<>();
    for (String text : Arrays.asList("a1", "a2", "b1", "b2")) {
      sent.add("{\"id\": \"" + text + "\", \"tenant\": \"" + text.charAt(0) + "\"}");
      send(new MessageContent(sent.get(sent.size() - 1)));
    }

    assertThat(take(subscribe(), 4))
        .containsExactly(sent.get(0), sent.get(2), sent.get(1), sent.get(3));
  }

  @Test
  final void aGuaranteedShareGoesBeforeImportance() throws Exception {
    needs(BrokerFeature.SHARES);
    enforce(
        "policies: [{when: {selector: \"tenant = 'r'\"}, guarantee: 10%},"
            + " {when: {selector: \"tenant = 'u'\"}, importance: high}]");
    sendAll(20, "r");
    sendAll(100, "u");

    assertThat(take(subscribe(), 51).stream().filter(text -> text.startsWith("r"))).hasSize(5);
  }

  @Test
  final void aMessageComesUnderOtherPoliciesAsItAges() throws Exception {
    enforce(
        "policies: [{when: {selector: \"tenant = 'a'\", not: {older-than: 1 s}}, pause: true}]");
    long sentNanos = System.nanoTime();
    sendAll(1, "a");

    assertThat(take(subscribe(), 1)).containsExactly("a0");
    assertThat(System.nanoTime() - sentNanos).isGreaterThan(TimeUnit.MILLISECONDS.toNanos(900));
  }

  @Test
  final void aKeysNextMessageWaitsForTheSettlementOfItsLast() throws Exception {
    needs(BrokerFeature.SUB_QUEUES);
    enforce("policies: [{limit: {in-flight: 1, per: {property: tenant}}}]");
    sendAll(2, "a");
    TestConsumer first = subscribe();
    assertThat(receive(first).text).isEqualTo("a0");
    eventually().until(() -> reasonsForWaiting().toString().contains("in-flight"));
    sendAll(1, "b");
    assertThat(receive(first).text).isEqualTo("b0");

    first.rollBack();
    assertThat(Arrays.asList(receive(first).text, receive(first).text)).containsExactly("a0", "b0");
    assertThat(first.poll()).isNull();
    first.close();

    TestConsumer second = subscribe();
    assertThat(take(second, 3)).containsSubsequence("a0", "a1").contains("b0");
    assertNothingIsLeft(second);
  }

  @Test
  final void aConsumerThatCommitsInBatchesExceedsItsOwnAllowance() throws Exception {
    enforce("policies: [{limit: {in-flight: 1}, window: {patience: 50 ms}}]");
    List<String> sent = sendNumbered(6);
    TestConsumer consumer = subscribe();

    for (String text : sent) {
      assertThat(receive(consumer).text).isEqualTo(text);
    }
  }

  @Test
  final void aMessageThatComesBackWaitsForItsRetryWhileOthersGoOn() throws Exception {
    needs(BrokerFeature.RETRIES);
    enforce("policies: [{retry: {delay: 1 h}}]");
    sendNumbered(2);
    TestConsumer first = subscribe();
    assertThat(receive(first).text).isEqualTo("0");
    first.close();

    TestConsumer second = subscribe();
    assertThat(take(second, 1)).containsExactly("1");
    eventually().until(() -> reasonsForWaiting().toString().contains("its next try"));
    assertNothingIsLeft(second);

    enforce("policies: []");
    assertThat(take(second, 1)).containsExactly("0");
  }

  @Test
  final void aRetryComesWhenItIsDue() throws Exception {
    needs(BrokerFeature.RETRIES);
    enforce("policies: [{retry: {delay: 100 ms}}]");
    sendNumbered(1);
    TestConsumer first = subscribe();
    receive(first);
    first.close();

    assertThat(take(subscribe(), 1)).containsExactly("0");
  }

  @Test
  final void anOutageMakesNoDeadLetters() throws Exception {
    needs(BrokerFeature.RETRIES);
    enforce("policies: [{when: {queue: contract.*}, breaker: {probe: 20 ms}}]");
    List<String> sent = sendNumbered(5);
    TestConsumer consumer = subscribe();
    for (int i = 0; i < 2 * BrokerUnderTest.ATTEMPTS * sent.size(); i++) {
      receive(consumer);
      consumer.rollBack();
    }

    assertThat(take(consumer, sent.size())).containsExactlyInAnyOrderElementsOf(sent);
    assertNothingIsLeft(consumer);
    assertThat(subscribe(BrokerUnderTest.deadLetterQueueOf(queue)).poll()).isNull();
  }

  @Test
  final void aBadMessageStillBecomesADeadLetterUnderABreaker() throws Exception {
    needs(BrokerFeature.RETRIES);
    enforce("policies: [{when: {queue: contract.*}, breaker: {probe: 20 ms}}]");
    send(new MessageContent("bad"));
    TestConsumer consumer = subscribe();
    TestConsumer dead = subscribe(BrokerUnderTest.deadLetterQueueOf(queue));

    eventually()
        .until(
            () -> {
              if (consumer.poll() != null) {
                consumer.rollBack();
              }
              return dead.poll() != null;
            });
    assertNothingIsLeft(consumer);
  }

  @Test
  final void aRecordThatKeepsChangingIsDeliveredOnceItIsQuiet() throws Exception {
    needs(BrokerFeature.DROPS, BrokerFeature.SUB_QUEUES);
    enforce("policies: [{when: {queue: contract.*}, replace: {by: tenant, quiet: 1500 ms}}]");
    TestConsumer consumer = subscribe();
    sendAll(5, "a");

    assertThat(take(consumer, 1)).containsExactly("a4");
    assertNothingIsLeft(consumer);
  }

  @Test
  final void withoutShapingAMessageWithContentToRemoveStaysInItsQueue() throws Exception {
    assumeTrue(unsupported().contains(BrokerFeature.SHAPING));
    enforce(
        "fields: {level: {json: level}}\nshapers: {quiet: {drop: [level]}}\n"
            + "policies: [{when: {queue: contract.*, selector: level = 2}, shape: quiet}]");
    send(new MessageContent("{\"level\": 1}"));
    send(new MessageContent("{\"level\": 2}"));
    TestConsumer consumer = subscribe();
    assertThat(take(consumer, 1)).containsExactly("{\"level\": 1}");
    eventually().until(() -> reasonsForWaiting().toString().contains("content to remove"));
    assertThat(consumer.poll()).isNull();

    enforce("policies: []");
    assertThat(take(consumer, 1)).containsExactly("{\"level\": 2}");
  }

  @Test
  final void aPausedQueueWaitsUntilThePauseEnds() throws Exception {
    enforce("policies: [{when: {queue: contract.*}, pause: true}]");
    List<String> sent = sendNumbered(3);
    TestConsumer consumer = subscribe();
    eventually().until(() -> reasonsForWaiting().toString().contains("the end of the pause"));
    assertThat(consumer.poll()).isNull();

    enforce("policies: []");
    assertThat(take(consumer, 3)).isEqualTo(sent);
  }

  @Test
  final void aQueuesNextMessageWaitsForAPlaceInFlight() throws Exception {
    enforce("policies: [{limit: {in-flight: 1}}]");
    sendNumbered(2);
    TestConsumer first = subscribe();
    assertThat(receive(first).text).isEqualTo("0");
    TestConsumer second = subscribe();
    eventually().until(() -> reasonsForWaiting().toString().contains("in-flight"));
    assertThat(second.poll()).isNull();

    first.close();
    assertThat(take(second, 2)).containsExactly("0", "1");
  }

  private List<String> sendAll(int count, String tenant) throws Exception {
    List<String> texts = new ArrayList<>();
    for (int number = 0; number < count; number++) {
      texts.add(tenant + number);
      send(new MessageContent(tenant + number).with("tenant", tenant));
    }
    return texts;
  }
}
