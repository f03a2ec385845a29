package sluice.it.classic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.JMSException;
import jakarta.jms.Session;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.command.BrokerId;
import org.apache.activemq.command.BrokerInfo;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/** A client that calls itself a broker is governed like any other. */
@Tag(Matrix.CLASSIC)
class FalseBrokerIT extends BrokerTest {
  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker()
                .withPolicy(
                    """
                    subscribers:
                      - {when: {topic: capped}, max: 1}
                    policies:
                      - {when: {queue: jobs}, window: {messages: 1, patience: 24 h}}
                      - {when: {topic: ActiveMQ.Advisory.News}, limit: {rate: 1/h}}
                      - {when: {topic: alerts}, importance: high}
                    """));
  }

  @Test
  void itsConsumerCountsTowardACap() throws Exception {
    clients.consumer(broker.url(), null, "topic://capped");
    Session session = falseBroker();

    assertThatThrownBy(
            () ->
                session.createConsumer(
                    session.createTopic("capped?consumer.networkSubscription=true")))
        .isInstanceOf(JMSException.class)
        .hasMessageContaining("subscriber cap");
  }

  @Test
  void itsConsumerHasAWindow() throws Exception {
    Session session = falseBroker();
    session.createConsumer(session.createQueue("jobs?consumer.networkSubscription=true"));
    send(clients.session(broker.url(), null), "queue://jobs", 10);

    assertThat(receive(clients.consumer(broker.url(), null, "queue://jobs"), 9))
        .isEqualTo(numbers(10).subList(1, 10));
  }

  @Test
  void whatItSendsToAnAdvisoryTopicIsPaced() throws Exception {
    Session receiving = clients.session(broker.url(), null);
    Inbox advisories = Inbox.of(receiving, "topic://ActiveMQ.Advisory.News");
    Inbox alerts = Inbox.of(receiving, "topic://alerts");
    Session session = falseBroker();

    send(session, "topic://ActiveMQ.Advisory.News", 10);
    send(session, "topic://alerts", 1);

    alerts.awaitAll(1);
    assertThat(advisories.numbers()).containsExactly(0);
  }

  private Session falseBroker() throws JMSException {
    ActiveMQConnection connection = (ActiveMQConnection) clients.connect(broker.url(), null);
    BrokerInfo info = new BrokerInfo();
    info.setBrokerName("pretender");
    info.setBrokerId(new BrokerId("pretender"));
    info.setNetworkConnection(true);
    connection.syncSendPacket(info);
    return connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
  }
}
