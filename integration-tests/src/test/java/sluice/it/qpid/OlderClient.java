package sluice.it.qpid;

import javax.jms.Connection;
import javax.jms.ConnectionFactory;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.MessageProducer;
import javax.jms.Session;
import javax.jms.TextMessage;

/**
 * An application on Qpid's JMS client for AMQP 0-8 to 0-10. It sends to a queue and a topic, and
 * prints what it gets from them until its input ends.
 */
final class OlderClient {
  static final int MESSAGES = 30;

  private OlderClient() {}

  public static void main(String[] arguments) throws Exception {
    String url = "amqp://ann:ann@older/?brokerlist='" + arguments[0] + "'&maxprefetch='1'";
    ConnectionFactory factory =
        Class.forName("org.apache.qpid.client.AMQConnectionFactory")
            .asSubclass(ConnectionFactory.class)
            .getConstructor(String.class)
            .newInstance(url);
    Connection connection = factory.createConnection();
    connection.start();
    Session producing = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    exchange(connection, producing, "queue", producing.createQueue("jobs"));
    exchange(connection, producing, "topic", producing.createTopic("gps.car"));
    System.out.println("sent");

    System.in.readAllBytes();
    connection.close();
  }

  private static void exchange(
      Connection connection, Session producing, String kind, Destination destination)
      throws JMSException {
    connection
        .createSession(false, Session.AUTO_ACKNOWLEDGE)
        .createConsumer(destination)
        .setMessageListener(
            message -> {
              try {
                System.out.println("got " + kind + " " + ((TextMessage) message).getText());
              } catch (JMSException e) {
                throw new IllegalStateException(e);
              }
            });
    MessageProducer producer = producing.createProducer(destination);
    for (int number = 0; number < MESSAGES; number++) {
      producer.send(producing.createTextMessage(String.valueOf(number)));
    }
  }
}
