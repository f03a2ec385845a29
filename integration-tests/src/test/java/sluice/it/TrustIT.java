package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.it.support.Backlogs.assertOvertook;
import static sluice.it.support.Backlogs.urgentIf;
import static sluice.it.support.Traffic.send;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import java.util.stream.Stream;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.util.IdGenerator;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/** What a client says of itself or its messages counts only where a policy asks for it. */
class TrustIT extends BrokerTest {
  private static final String POLICY =
      """
      links:
        thin: {when: {user: remote-*}, dispatch: 10 B/s}
      subscribers: {when: {user: outsider}, max: 0}
      policies:
        - {when: {operation: publish, user: boss}, importance: high}
        - {when: {queue: alerts}, importance: critical}
        - {when: {topic: chatter}, importance: low}
        - {when: {selector: urgent}, importance: 5}
        - {when: {operation: publish, queue: staff.>, not: {user: guest}}, importance: high}
      """;

  /** What Sluice stores for the importance {@code critical}. */
  private static final int CRITICAL = 30;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = share(Matrix.broker().withPolicy(POLICY));
  }

  Stream<String> urls() {
    return Stream.of(broker.url(), broker.nativeUrl()).distinct();
  }

  /** Sets whatever could pass for an importance, a producer or an origin. */
  private static void pretend(Message message) throws JMSException {
    message.setJMSPriority(9);
    message.setIntProperty("__AMQ_CID_SLUICE", CRITICAL);
    message.setIntProperty("_AMQ_SLUICE", CRITICAL);
    message.setStringProperty("JMSXUserID", "boss");
    message.setStringProperty("SluiceShaped", "all");
    message.setStringProperty("_AMQ_ORIG_ADDRESS", "alerts");
    if (message instanceof ActiveMQMessage classic) {
      classic.setArrival(0x534c_5549_4345_0000L | CRITICAL);
      classic.setOriginalDestination(new ActiveMQQueue("alerts"));
    }
  }

  /** Five of the pretender's come first; the sixth message must still pass them all. */
  private static Traffic.Touch pretendingBeforeAnUrgentOne() {
    return (message, number) -> {
      if (number < 5) {
        pretend(message);
      }
      urgentIf(each -> each == 5).apply(message, number);
    };
  }

  private void assertThatTheUrgentOneGoesFirst(String url, String queue) throws JMSException {
    // Prefetch would let Artemis's own client sort by JMSPriority.
    String pulling = url.startsWith("core:") ? url + "?consumerWindowSize=0" : url;
    List<Integer> received = Traffic.receive(clients.consumer(pulling, null, queue), 6);
    assertOvertook(received, 6, number -> number == 5, 0);
  }

  @ParameterizedTest
  @MethodSource("urls")
  void headersAndPropertiesRaiseNothing(String url) throws Exception {
    String queue = "queue://" + unique("jobs");
    send(clients.session(url, "eve"), queue, 6, 100, NON_PERSISTENT, pretendingBeforeAnUrgentOne());

    assertThatTheUrgentOneGoesFirst(url, queue);
  }

  @Test
  @Tag(Matrix.SLOW)
  void norDoTheyOnceThePolicyRanksProducersOrTheBrokerHasForgottenThem() throws Exception {
    Broker restarted =
        start(Matrix.broker().with("persistent", true).withPolicy("policies: [{window: 5}]"));
    String url = restarted.nativeUrl();
    send(
        clients.session(url, "eve"),
        "queue://jobs",
        6,
        100,
        PERSISTENT,
        pretendingBeforeAnUrgentOne());
    restarted.reload(POLICY);
    // This guest would match `not: {user: guest}` if it were taken for nobody.
    send(clients.session(url, "guest"), "queue://staff.a", 3, 100, PERSISTENT);
    send(clients.session(url, "nurse"), "queue://staff.a", 1, 200, PERSISTENT);
    clients.close();
    restarted.jvm().awaitExit();
    restarted.start();

    assertThatTheUrgentOneGoesFirst(url, "queue://jobs");
    MessageConsumer staff = clients.consumer(url, null, "queue://staff.a");
    assertThat(Traffic.next(staff).getBody(byte[].class)).hasSize(200);
  }

  @ParameterizedTest
  @MethodSource("urls")
  void whatAClientSendsToAnAdvisoryTopicIsHeldLikeAnyOtherMessage(String url) throws Exception {
    String topic = "topic://ActiveMQ.Advisory." + unique("mine");
    Session remote = clients.session(url, "remote-" + unique("reader"));
    Inbox smuggled = Inbox.of(remote, topic);
    Inbox local = Inbox.of(clients.session(url, null), topic);
    send(
        clients.session(url, "eve"),
        topic,
        20,
        10_000,
        NON_PERSISTENT,
        (message, number) -> message.setJMSType("Advisory"));

    local.awaitAll(20);
    remote.createTemporaryQueue().delete();
    assertThat(smuggled.size()).isLessThanOrEqualTo(1);
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void namingASubscriptionsQueueEscapesNoPolicyOfItsTopic() throws Exception {
    Session subscriber = clients.session(broker.nativeUrl() + "?consumerWindowSize=0", "reader");
    subscriber.createDurableSubscriber(subscriber.createTopic("chatter"), "all").close();
    Session producer = clients.session(broker.nativeUrl(), "eve");
    send(producer, "topic://chatter", 1, 200, NON_PERSISTENT);
    send(producer, "topic://chatter::reader.all", 1);

    MessageConsumer all =
        subscriber.createDurableSubscriber(subscriber.createTopic("chatter"), "all");
    assertThat(Traffic.next(all).getBody(byte[].class)).hasSize(200);
    assertThat(Traffic.next(all).getBody(byte[].class)).hasSize(100);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aConsumerCannotCallItselfABridge() throws Exception {
    Session outsider = clients.session(broker.url(), "outsider");
    assertThatThrownBy(
            () ->
                outsider.createConsumer(
                    outsider.createQueue("q?consumer.networkSubscription=true")))
        .hasMessageContaining("subscriber cap");
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aProducerGainsNothingByRepeatingAnothersId() throws Exception {
    String queue = "queue://" + unique("jobs");
    try (Clients earlier = new Clients()) {
      send(sessionWithFixedIds(earlier, "boss"), "queue://" + unique("orders"), 1);
    }
    send(sessionWithFixedIds(clients, "eve"), queue, 5);
    send(clients.session(broker.url(), null), queue, 1, 200, NON_PERSISTENT, urgentIf(any -> true));

    assertThat(Traffic.next(clients.consumer(broker.url(), null, queue)).getBody(byte[].class))
        .hasSize(200);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aGuestIsNotWhoItClaimedToBe() throws Exception {
    Broker open =
        start(
            Matrix.broker()
                .with("roles", "boss:staff")
                .with("passwords", "boss:secret")
                .with("guests", true)
                .withPolicy(POLICY));
    send(clients.session(open.url(), "boss"), "queue://jobs", 5);
    send(
        clients.session(open.url(), null),
        "queue://jobs",
        1,
        200,
        NON_PERSISTENT,
        urgentIf(any -> true));

    assertThat(
            Traffic.next(clients.consumer(open.url(), null, "queue://jobs")).getBody(byte[].class))
        .hasSize(200);
  }

  private Session sessionWithFixedIds(Clients owner, String user) throws JMSException {
    ActiveMQConnectionFactory factory =
        new ActiveMQConnectionFactory(broker.url()) {
          @Override
          protected synchronized IdGenerator getConnectionIdGenerator() {
            return new IdGenerator() {
              @Override
              public synchronized String generateId() {
                return "ID:fixed";
              }
            };
          }
        };
    return owner.adopt(factory.createConnection(user, "")).createSession();
  }
}
