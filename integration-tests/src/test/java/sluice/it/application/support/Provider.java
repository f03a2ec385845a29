package sluice.it.application.support;

import jakarta.jms.ConnectionFactory;
import jakarta.jms.XAConnectionFactory;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.artemis.jms.client.ActiveMQJMSConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;

/** The JMS clients that applications are tested with, each on a stock broker. */
public enum Provider {
  CLASSIC,
  ARTEMIS,
  QPID;

  public ConnectionFactory factory() {
    String artemis = System.getProperty("artemis.url");
    return switch (this) {
      case CLASSIC -> {
        ActiveMQConnectionFactory factory =
            new ActiveMQConnectionFactory(System.getProperty("classic.url"));
        factory.getRedeliveryPolicy().setInitialRedeliveryDelay(0);
        factory.getRedeliveryPolicy().setRedeliveryDelay(0);
        yield factory;
      }
      case ARTEMIS -> {
        ActiveMQJMSConnectionFactory factory = new ActiveMQJMSConnectionFactory(artemis);
        // The shared pool has eight threads for each core, and a listener needs one.
        factory.setUseGlobalPools(false);
        factory.setThreadPoolMaxSize(-1);
        yield factory;
      }
      case QPID -> new JmsConnectionFactory(artemis.replace("tcp:", "amqp:"));
    };
  }

  /** Qpid has none. */
  public XAConnectionFactory xaFactory() {
    return this == CLASSIC
        ? new ActiveMQXAConnectionFactory(
            System.getProperty("classic.url") + "?jms.redeliveryPolicy.initialRedeliveryDelay=0")
        : new org.apache.activemq.artemis.jms.client.ActiveMQXAConnectionFactory(
            System.getProperty("artemis.url"));
  }
}
