package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.apache.activemq.artemis.api.core.RoutingType.MULTICAST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.apache.activemq.artemis.jms.client.ActiveMQJMSConnectionFactory;
import org.apache.activemq.artemis.jms.client.ActiveMQSession;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/** On Artemis, a client gains no exemption by a name, and a refused one leaves nothing behind. */
@Tag(Matrix.ARTEMIS)
class ExemptionsIT extends BrokerTest {
  private static final String POLICY =
      """
      subscribers: {when: {topic: capped.>}, max: 0}
      policies:
        - {when: {topic: Sluice.>}, limit: {rate: 1/min, per: client}}
        - {when: {operation: publish, topic: Sluice.>, user: flood}, limit: {rate: 1/min}}
      """;
  private static final String FLEET =
      """
      fleet:
        control: {url: "tcp://127.0.0.1:%d", user: sluice}
        brokers: {other: "tcp://127.0.0.1:%<d"}
      """;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = share(Matrix.broker().with("extension", "ArtemisLinks").withPolicy(POLICY));
  }

  private Session connect(String protocol, String user, String clientId) throws JMSException {
    String at = "://" + Broker.LOOPBACK + ":" + broker.port("tcp");
    Connection connection =
        switch (protocol) {
          case "CORE" -> new ActiveMQJMSConnectionFactory("tcp" + at).createConnection(user, "");
          case "AMQP" -> new JmsConnectionFactory("amqp" + at).createConnection();
          default -> new ActiveMQConnectionFactory("tcp" + at).createConnection(user, "");
        };
    connection.setClientID(clientId);
    return clients.adopt(connection).createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  @ParameterizedTest(name = "with a fleet: {0}")
  @ValueSource(booleans = {false, true})
  void onlyAFleetsAgentsAreFreeOnItsTopic(boolean withFleet) throws Exception {
    String topic = "topic://Sluice.Fleet.main";
    broker.reload("# edited\n" + POLICY + (withFleet ? FLEET.formatted(broker.port("tcp")) : ""));
    MessageConsumer agent = consumerOn(connect("CORE", "sluice", unique("sluice-fleet-")), topic);
    MessageConsumer pretender = consumerOn(connect("CORE", "eve", unique("sluice-fleet-")), topic);
    send(connect("CORE", "sluice", unique("sluice-fleet-")), topic, 20);

    assertThat(Traffic.receive(pretender, 1)).containsExactly(0);
    assertThat(pretender.receive(300)).isNull();
    if (withFleet) {
      assertThat(Traffic.receive(agent, 20)).isEqualTo(Traffic.numbers(20));
      Session flood = connect("CORE", "flood", unique("sluice-fleet-"));
      MessageProducer producer = flood.createProducer(Clients.destination(flood, topic));
      producer.setDeliveryMode(NON_PERSISTENT);
      for (int i = 0; i < 20; i++) {
        producer.send(flood.createMessage());
      }
      Traffic.next(agent);
      Traffic.next(agent);
      assertThat(agent.receive(300)).as("a third message within the minute").isNull();
      broker.reload("policies: []");
      flood.close();
    }
    broker.reload(POLICY);
  }

  private static MessageConsumer consumerOn(Session session, String topic) throws JMSException {
    return session.createConsumer(Clients.destination(session, topic));
  }

  @Test
  void aSessionThatCallsItselfAFederationMeetsTheCap() throws Exception {
    Session session = connect("CORE", "eve", "eve");
    ((ActiveMQSession) session).getCoreSession().addMetaData("federation-name", "any");

    assertThatThrownBy(() -> consumerOn(session, "topic://capped.news"))
        .hasMessageContaining("subscriber cap");
  }

  @ParameterizedTest
  @CsvSource({"CORE,false", "CORE,true", "AMQP,false", "OPENWIRE,false"})
  void aRefusedDurableSubscriptionIsRemoved(String protocol, boolean shared) throws Exception {
    String name = unique("capped");
    Session session = connect(protocol, "eve", "eve");
    Topic topic = session.createTopic(name);

    assertThatThrownBy(
            () -> {
              if (shared) {
                session.createSharedDurableConsumer(topic, name);
              } else {
                session.createDurableSubscriber(topic, name);
              }
            })
        .isInstanceOf(JMSException.class);

    await().atMost(10, SECONDS).until(() -> broker.command("queues " + name) == 0);
  }

  @Test
  void aSubscriptionThatWasThereBeforeStays() throws Exception {
    try (ServerLocator locator = ActiveMQClient.createServerLocator(broker.url());
        ClientSession operator = locator.createSessionFactory().createSession()) {
      operator.createQueue(
          QueueConfiguration.of("kept").setAddress("capped.old").setRoutingType(MULTICAST));
      send(connect("CORE", "eve", "eve"), "topic://capped.old", 3);
      assertThatThrownBy(() -> operator.createConsumer("kept"))
          .hasMessageContaining("subscriber cap");
    }
    broker.reload("policies: []");

    assertThat(broker.count("kept")).isEqualTo(3);
    broker.reload(POLICY);
  }
}
