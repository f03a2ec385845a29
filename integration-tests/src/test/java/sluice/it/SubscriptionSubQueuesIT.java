package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Backlogs.fill;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;

/** The work-queue keys on topic subscriptions, with less memory than their backlogs need. */
class SubscriptionSubQueuesIT extends BrokerTest {
  private static final String PAUSE =
      "  - {when: {topic: paused.>, selector: \"key = 'held'\"}, pause: true}\n";
  private static final String POLICY =
      """
      policies:
        - {when: {topic: rated.*}, limit: {rate: 1/h, per: {property: key}}}
        - {when: {topic: paced.*}, limit: {rate: 200/s, burst: 1, per: {property: key}}}
        - {when: {topic: weighted.*}, fair: {by: key, weights: {gold: 3}}}
        - {when: {topic: serial.*}, limit: {in-flight: 1, per: {property: key}}}
        - {when: {topic: retried.*}, retry: {delay: 1 h}}
        - {when: {topic: quiet.*}, replace: {by: key, quiet: 1500 ms}}
      """;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker()
                .with("persistent", true)
                .with("memory", 6_000_000)
                .with("pending-limit", 100)
                .withPolicy(POLICY + PAUSE));
  }

  @ParameterizedTest(name = "durable {0}, delivery mode {1}")
  @CsvSource({"false, 1", "true, 1", "true, 2"})
  void othersPassAPausedBacklogThatFollowsWholeWhenThePauseEnds(boolean durable, int mode)
      throws Exception {
    String topic = unique("paused");
    MessageConsumer subscriber = subscribe(session(), topic, durable);
    send(topic, 1500, 5000, mode, "held");
    send(topic, 20, 100, mode, "free");

    assertThat(keysAndNumbers(subscriber, 20)).isEqualTo(expected("free", 20));
    broker.reload(POLICY);
    try {
      assertThat(keysAndNumbers(subscriber, 1500)).isEqualTo(expected("held", 1500));
    } finally {
      broker.reload(POLICY + PAUSE);
    }
  }

  @ParameterizedTest(name = "durable {0}")
  @ValueSource(booleans = {false, true})
  void aTenantAtItsRateDelaysNoOther(boolean durable) throws Exception {
    String topic = unique("rated");
    MessageConsumer subscriber = subscribe(session(), topic, durable);
    for (String tenant : List.of("a" + durable, "b" + durable, "c" + durable)) {
      send(topic, 50, 100, PERSISTENT, tenant);
      assertThat(keysAndNumbers(subscriber, 1)).containsExactly(tenant + 0);
    }
  }

  @ParameterizedTest(name = "durable {0}")
  @ValueSource(booleans = {false, true})
  void eachTenantGoesOnAtItsRateAndInItsOrder(boolean durable) throws Exception {
    String topic = unique("paced");
    MessageConsumer subscriber = subscribe(session(), topic, durable);
    send(topic, 60, 100, PERSISTENT, "a");
    send(topic, 60, 100, PERSISTENT, "b");

    assertThat(keysAndNumbers(subscriber, 120))
        .containsSubsequence(expected("a", 60))
        .containsSubsequence(expected("b", 60));
  }

  @Test
  void weightsDivideWhatGatheredWhileTheSubscriberWasAway() throws Exception {
    String topic = unique("weighted");
    Session session = session();
    subscribe(session, topic, true).close();
    send(topic, 200, 100, PERSISTENT, "free");
    send(topic, 200, 100, PERSISTENT, "gold");

    List<String> taken = keysAndNumbers(subscribe(session, topic, true), 400);

    assertThat(taken.subList(0, 100))
        .filteredOn(each -> each.startsWith("gold"))
        .hasSizeBetween(74, 76);
    assertThat(taken)
        .containsSubsequence(expected("free", 200))
        .containsSubsequence(expected("gold", 200));
  }

  @ParameterizedTest(name = "durable {0}")
  @ValueSource(booleans = {false, true})
  void aKeysNextMessageWaitsForTheCommitOfItsLastWhileOthersGoOn(boolean durable) throws Exception {
    String topic = unique("serial");
    Session session = connect().createSession(true, Session.SESSION_TRANSACTED);
    MessageConsumer subscriber = subscribe(session, topic, durable);
    send(topic, 2, 100, PERSISTENT, "a" + durable);
    send(topic, 1, 100, PERSISTENT, "b" + durable);

    assertThat(keysAndNumbers(subscriber, 2)).containsExactly("a" + durable + 0, "b" + durable + 0);
    session.commit();
    assertThat(keysAndNumbers(subscriber, 1)).containsExactly("a" + durable + 1);
    session.commit();
  }

  @Test
  void whatASubscriberGaveUpWaitsForItsRetryWhileOthersGoOn() throws Exception {
    String topic = unique("retried");
    Connection connection = connect();
    Session failing = connection.createSession(true, Session.SESSION_TRANSACTED);
    MessageConsumer first = subscribe(failing, topic, true);
    send(topic, 1, 100, PERSISTENT, "bad");
    next(first);
    failing.close();
    send(topic, 5, 100, PERSISTENT, "good");

    Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    assertThat(keysAndNumbers(subscribe(session, topic, true), 5)).isEqualTo(expected("good", 5));
  }

  @Test
  void aValueThatKeepsChangingIsDeliveredOnceItIsQuiet() throws Exception {
    String topic = unique("quiet");
    MessageConsumer subscriber = subscribe(session(), topic, false);
    send(topic, 30, 100, NON_PERSISTENT, "a");
    send(topic, 1, 100, NON_PERSISTENT, "b");

    assertThat(keysAndNumbers(subscriber, 2)).containsExactlyInAnyOrder("a29", "b0");
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void messagesComeBackInTheOrderOfTheirCommits() throws Exception {
    String topic = unique("paused");
    Connection connection = connect();
    Session session = connection.createSession(false, Session.CLIENT_ACKNOWLEDGE);
    MessageConsumer first = subscribe(session, topic, true);
    Session late = connect().createSession(true, Session.SESSION_TRANSACTED);
    Traffic.send(
        late,
        "topic://" + topic,
        1,
        100,
        PERSISTENT,
        (message, number) -> message.setStringProperty("key", "late"));
    send(topic, 1, 100, PERSISTENT, "early");
    late.commit();
    assertThat(keysAndNumbers(first, 2)).containsExactly("early0", "late0");
    session.close();

    Session again = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    assertThat(keysAndNumbers(subscribe(again, topic, true), 2)).containsExactly("early0", "late0");
  }

  @Test
  @Tag(Matrix.CLASSIC)
  @Tag(Matrix.SLOW)
  void aWildcardSubscriberThatMayHaveNoPendingMessagesLosesNone() throws Exception {
    Broker own = start(Matrix.broker().with("pending-limit", 0).withPolicy(POLICY));
    Inbox inbox = Inbox.of(clients.session(own.url(), null), "topic://any.>");

    Traffic.send(clients.session(own.url(), null), "topic://any.news", 20);

    inbox.awaitAll(20);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  @Tag(Matrix.SLOW)
  void aSubscriberThatHasCaughtUpIsNoLongerMarkedAsSlow() throws Exception {
    Broker own =
        start(
            Matrix.broker()
                .with("abort-slow", true)
                .withPolicy("policies: [{fair: {by: key, cost: bytes}, window: off}]"));
    Session session = clients.session(own.url(), null);
    Session advised = clients.session(own.url(), null);
    MessageConsumer marks =
        advised.createConsumer(advised.createTopic("ActiveMQ.Advisory.SlowConsumer.Topic.news"));
    MessageConsumer subscriber =
        clients.consumer(own.url() + "?jms.prefetchPolicy.all=4", null, "topic://news");
    Traffic.send(session, "topic://news", 12);
    next(marks);
    receive(subscriber, 12);

    // The broker closes a consumer that has had the mark for 300 ms.
    for (long start = System.nanoTime(); System.nanoTime() - start < SECONDS.toNanos(1); ) {
      Traffic.send(session, "topic://news", 1);
      next(subscriber);
    }
  }

  private Connection connect() throws JMSException {
    return clients.connect(broker.nativeUrl(), unique("subscriber"));
  }

  private Session session() throws JMSException {
    return connect().createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  private static MessageConsumer subscribe(Session session, String name, boolean durable)
      throws JMSException {
    Topic topic = session.createTopic(name);
    return durable ? session.createDurableSubscriber(topic, "kept") : session.createConsumer(topic);
  }

  private void send(String topic, int count, int bytes, int mode, String key) throws JMSException {
    fill(
        connect(),
        "topic://" + topic,
        count,
        bytes,
        mode,
        (message, number) -> message.setStringProperty("key", key));
  }

  private static List<String> keysAndNumbers(MessageConsumer consumer, int count)
      throws JMSException {
    List<String> taken = new ArrayList<>();
    while (taken.size() < count) {
      Message message = next(consumer);
      taken.add(message.getStringProperty("key") + numberOf(message));
    }
    return taken;
  }

  private static List<String> expected(String key, int count) {
    return numbers(count).stream().map(number -> key + number).toList();
  }
}
