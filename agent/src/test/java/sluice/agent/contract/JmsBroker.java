package sluice.agent.contract;

import java.util.Collections;
import java.util.Enumeration;
import java.util.Map;
import javax.jms.Connection;
import javax.jms.ConnectionFactory;
import javax.jms.DeliveryMode;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.Session;
import javax.jms.TextMessage;
import sluice.testkit.BrokerUnderTest;
import sluice.testkit.MessageContent;

/** A broker that tests reach through its JMS client, with a connection for each consumer. */
public abstract class JmsBroker implements BrokerUnderTest {
  private Session producing;
  private Connection connection;

  protected abstract ConnectionFactory factory() throws Exception;

  protected abstract void stopBroker() throws Exception;

  /** For a broker that does not make a destination when it is first used. */
  protected void create(String name, boolean isTopic) {}

  /** Closes a consumer and its connection. */
  protected void close(MessageConsumer consumer, Connection own) throws JMSException {
    own.close();
  }

  @Override
  public void send(String queue, MessageContent content) throws Exception {
    create(queue, false);
    send(producingSession().createQueue(queue), content);
  }

  void publish(String topic, MessageContent content) throws Exception {
    send(producingSession().createTopic(topic), content);
  }

  @Override
  public TestConsumer subscribe(String queue) throws Exception {
    create(queue, false);
    return open(queue, session -> session.createConsumer(session.createQueue(queue)));
  }

  TestConsumer subscribeToTopic(String topic, boolean durable) throws Exception {
    create(topic, true);
    return open(
        topic,
        session ->
            durable
                ? session.createDurableSubscriber(session.createTopic(topic), topic)
                : session.createConsumer(session.createTopic(topic)));
  }

  void stop() throws Exception {
    if (connection != null) {
      connection.close();
    }
    stopBroker();
  }

  private Session producingSession() throws Exception {
    if (producing == null) {
      connection = factory().createConnection();
      producing = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    }
    return producing;
  }

  private void send(Destination to, MessageContent content) throws JMSException {
    TextMessage message = producing.createTextMessage(content.text);
    for (Map.Entry<String, String> property : content.properties.entrySet()) {
      message.setStringProperty(property.getKey(), property.getValue());
    }
    MessageProducer producer = producing.createProducer(to);
    producer.send(
        message, DeliveryMode.PERSISTENT, Message.DEFAULT_PRIORITY, content.timeToLiveMillis);
    producer.close();
  }

  private interface Opening {
    MessageConsumer in(Session session) throws JMSException;
  }

  private TestConsumer open(String name, Opening opening) throws Exception {
    Connection own = factory().createConnection();
    try {
      own.setClientID(name + "-" + System.identityHashCode(own));
      own.start();
      Session session = own.createSession(true, Session.SESSION_TRANSACTED);
      return new JmsConsumer(this, own, session, opening.in(session));
    } catch (JMSException refused) {
      own.close();
      throw refused;
    }
  }

  private record JmsConsumer(
      JmsBroker broker, Connection connection, Session session, MessageConsumer consumer)
      implements TestConsumer {
    @Override
    public MessageContent poll() throws JMSException {
      TextMessage message = (TextMessage) consumer.receive(50);
      if (message == null) {
        return null;
      }
      MessageContent content = new MessageContent(message.getText());
      for (Object name : Collections.list((Enumeration<?>) message.getPropertyNames())) {
        content.with((String) name, message.getStringProperty((String) name));
      }
      return content;
    }

    @Override
    public void commit() throws JMSException {
      session.commit();
    }

    @Override
    public void rollBack() throws JMSException {
      session.rollback();
    }

    @Override
    public void close() throws JMSException {
      broker.close(consumer, connection);
    }
  }
}
