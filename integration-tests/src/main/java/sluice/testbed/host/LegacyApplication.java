package sluice.testbed.host;

import javax.jms.Connection;
import javax.jms.ConnectionFactory;
import javax.jms.DeliveryMode;
import javax.jms.JMSException;
import javax.jms.MessageProducer;
import javax.jms.Session;

/** A {@code javax.jms} 1.1 application for the Classic 5 client, which knows nothing of Sluice. */
public final class LegacyApplication {
  private LegacyApplication() {}

  public static void main(String[] arguments) throws Exception {
    System.out.println("host: " + run(arguments[0]));
  }

  /**
   * Passes a message through a listener that is a lambda, then polls for it. Tells its priority.
   */
  public static String run(String url) throws Exception {
    ConnectionFactory factory =
        Class.forName("org.apache.activemq.ActiveMQConnectionFactory")
            .asSubclass(ConnectionFactory.class)
            .getConstructor(String.class)
            .newInstance(url);
    Connection connection = factory.createConnection();
    try {
      connection.start();
      Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      Session worker = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      MessageProducer onward = worker.createProducer(worker.createQueue("out"));
      onward.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
      worker
          .createConsumer(worker.createQueue("in"))
          .setMessageListener(
              job -> {
                try {
                  onward.send(worker.createTextMessage("result"));
                } catch (JMSException e) {
                  throw new IllegalStateException(e);
                }
              });
      session.createProducer(session.createQueue("in")).send(session.createTextMessage("job"));
      return "priority "
          + session.createConsumer(session.createQueue("out")).receive().getJMSPriority();
    } finally {
      connection.close();
    }
  }
}
