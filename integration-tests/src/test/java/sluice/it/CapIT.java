package sluice.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Protocol;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Reports;
import sluice.testbed.ThinLink;

/** Subscriber caps. */
class CapIT extends BrokerTest {
  private static final String POLICY =
      """
    policies: [{when: {user: medic}, importance: high}]
    subscribers:
      - {name: one each, when: {destination: one.>}, max: 1, per: destination, exempt: high}
      - {name: any topic, when: {topic: '/.*[-:].*/'}, max: 1, per: destination}
      - {name: nobody, when: {user: outsider}, max: 0}
    """;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = share(Matrix.broker().listen("amqp").withPolicy(POLICY));
  }

  Stream<String> schemes() {
    return Protocol.spoken()
        .filter(each -> each != Protocol.MQTT && each != Protocol.STOMP)
        .map(Protocol::name);
  }

  private Session session(String scheme) throws JMSException {
    return switch (scheme) {
      case "AMQP" ->
          clients
              .adopt(new JmsConnectionFactory(broker.url("amqp")).createConnection())
              .createSession();
      case "CORE" -> clients.session(broker.nativeUrl(), null);
      default -> clients.session(broker.url(), null);
    };
  }

  private static MessageConsumer subscribe(Session session, String destination)
      throws JMSException {
    return session.createConsumer(Clients.destination(session, destination));
  }

  private static void assertRefused(ThrowingCallable attempt, String cap) {
    assertThatThrownBy(attempt)
        .isInstanceOf(JMSException.class)
        .hasMessageContaining("subscriber cap '" + cap + "'");
  }

  /** A broker may answer a close before it has acted on it. */
  private static MessageConsumer onceAdmitted(Callable<MessageConsumer> attempt) {
    return await().ignoreExceptionsInstanceOf(JMSException.class).until(attempt, consumer -> true);
  }

  @ParameterizedTest
  @MethodSource("schemes")
  void theRefusedAreToldWhyAndGetInWhenASeatIsFree(String scheme) throws Exception {
    for (String destination : List.of("queue://" + unique("one"), "topic://" + unique("one"))) {
      MessageConsumer first = subscribe(session(scheme), destination);
      Inbox established = Inbox.of(first);
      Session late = session(scheme);
      assertRefused(() -> subscribe(late, destination), "one each");
      Traffic.send(session("OPENWIRE"), destination, 20);
      established.awaitAll(20);
      first.close();
      Inbox admitted = Inbox.of(onceAdmitted(() -> subscribe(late, destination)));
      Traffic.send(session("OPENWIRE"), destination, 5);
      admitted.awaitAll(5);
    }
    assertThat(clients.failures()).isEmpty();
  }

  @Test
  void aCutConnectionFreesItsSeat() throws Exception {
    String topic = "topic://" + unique("one");
    try (ThinLink link = ThinLink.unlimited(broker.port("tcp"))) {
      clients.consumer(broker.nativeUrl(link.port()), null, topic);
    }
    Session next = clients.session(broker.nativeUrl(), null);
    assertThat(onceAdmitted(() -> subscribe(next, topic))).isNotNull();
  }

  @Test
  void theExemptAndADurableSubscriberWhoComesBackAreAdmitted() throws Exception {
    String name = unique("one");
    Session owner = clients.session(broker.nativeUrl(), "owner");
    owner.createDurableSubscriber(owner.createTopic(name), "mine").close();
    Session other = clients.session(broker.nativeUrl(), "other");
    onceAdmitted(() -> subscribe(other, "topic://" + name));
    Inbox medic = Inbox.of(clients.consumer(broker.nativeUrl(), "medic", "topic://" + name));
    Traffic.send(
        clients.session(broker.nativeUrl(), null),
        "topic://" + name,
        10,
        100,
        DeliveryMode.PERSISTENT);
    Inbox.of(owner.createDurableSubscriber(owner.createTopic(name), "mine")).awaitAll(10);
    medic.awaitAll(10);
    for (int attempt = 0; attempt < 2; attempt++) {
      assertRefused(
          () -> other.createDurableSubscriber(other.createTopic(name), "new"), "one each");
    }
  }

  @ParameterizedTest
  @MethodSource("schemes")
  void aTemporaryTopicHasNoCap(String scheme) throws Exception {
    Session session = session(scheme);
    Topic temporary = session.createTemporaryTopic();
    assertThat(List.of(session.createConsumer(temporary), session.createConsumer(temporary)))
        .hasSize(2);
  }

  @Test
  void advisoriesTemporaryDestinationsAndBrowsersDoNotCount() throws Exception {
    Session outsider = clients.session(broker.url(), "outsider");
    assertRefused(() -> subscribe(outsider, "queue://any"), "nobody");
    assertThat(outsider.createConsumer(outsider.createTemporaryTopic())).isNotNull();
    assertThat(outsider.createConsumer(outsider.createTemporaryQueue())).isNotNull();
    assertThat(subscribe(outsider, "topic://ActiveMQ.Advisory.Connection")).isNotNull();
    Traffic.send(outsider, "queue://browsed", 1);
    assertThat(
            outsider
                .createBrowser(outsider.createQueue("browsed"))
                .getEnumeration()
                .hasMoreElements())
        .isTrue();
  }

  @Test
  void aRefusedSubscriberLeavesNothingThatCollectsMessages() throws Exception {
    Session outsider = clients.session(broker.nativeUrl(), "outsider");
    String topic = "topic://" + unique("news");
    assertRefused(() -> subscribe(outsider, topic), "nobody");
    Traffic.send(
        clients.session(broker.nativeUrl(), null), topic, 50, 20_000, DeliveryMode.NON_PERSISTENT);
    await().untilAsserted(() -> assertThat(broker.memoryInUse()).isLessThan(500_000));
  }

  @Test
  @Tag(Matrix.SLOW)
  void thoseFromBeforeAnAttachCountAndADetachLiftsTheCap() throws Exception {
    Broker stock = start(Matrix.broker());
    MessageConsumer early = clients.consumer(stock.nativeUrl(), null, "queue://a");
    clients.consumer(stock.nativeUrl(), null, "topic://b");
    Session late = clients.session(stock.nativeUrl(), null);
    String policy = Files.writeString(stock.policyFile(), "subscribers: {max: 2}").toString();
    Reports.text("attach", stock.jvm().pid(), policy);
    assertRefused(() -> subscribe(late, "queue://c"), "subscribers");
    Reports.text("detach", stock.jvm().pid());
    subscribe(late, "queue://c").close();
    early.close();
    Reports.text("attach", stock.jvm().pid(), policy);
    onceAdmitted(() -> subscribe(late, "queue://c"));
    assertRefused(() -> subscribe(late, "queue://c"), "subscribers");
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aFailoverClientKeepsItsSubscriptionOverAReconnect() throws Exception {
    Broker own = start(Matrix.broker().withPolicy("subscribers: {max: 1}"));
    Inbox inbox;
    try (ThinLink link = ThinLink.unlimited(own.port("tcp"))) {
      inbox =
          Inbox.of(
              clients.consumer(
                  "failover:(" + link.url() + "," + own.url() + ")?randomize=false",
                  null,
                  "queue://q"));
      own.reload("subscribers: {max: 0}");
    }
    Traffic.send(clients.session(own.url(), null), "queue://q", 10);
    inbox.awaitAll(10);
  }
}
