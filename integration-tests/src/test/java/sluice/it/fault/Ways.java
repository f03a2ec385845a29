package sluice.it.fault;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import java.io.IOException;
import java.util.List;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.artemis.jms.client.ActiveMQJMSConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Relay;

/** The clients' ways to the broker, through relays. Both ends soon give a silent connection up. */
final class Ways implements AutoCloseable {
  static final int SILENCE_MILLIS = 10_000;

  private final Relay usual;
  private final Relay shared;
  private final Relay amqp;

  Ways(Broker broker) throws IOException {
    usual = new Relay(broker.port("tcp"));
    shared = new Relay(broker.port("nio"));
    amqp = new Relay(broker.port("amqp"));
  }

  List<Relay> relays() {
    return List.of(usual, shared, amqp);
  }

  /** With the broker's own client, which may ask for each message. */
  Connection connect(String clientId, boolean pulls) throws JMSException {
    if (!Matrix.kind().isArtemis()) {
      return openWire(usual, clientId, pulls);
    }
    var factory = new ActiveMQJMSConnectionFactory(usual.url("tcp"));
    factory.setClientID(clientId);
    factory.setConnectionTTL(SILENCE_MILLIS);
    factory.setCallTimeout(SILENCE_MILLIS);
    factory.setClientFailureCheckPeriod(SILENCE_MILLIS / 4);
    factory.setConsumerWindowSize(pulls ? 0 : factory.getConsumerWindowSize());
    return factory.createConnection();
  }

  /** OpenWire, which Classic reads here without a thread for each connection. */
  Connection connectToSharedThreads() throws JMSException {
    return openWire(shared, null, false);
  }

  Connection connectByAmqp() throws JMSException {
    return new JmsConnectionFactory(
            amqp.url("amqp") + "?jms.closeTimeout=2000&amqp.idleTimeout=" + SILENCE_MILLIS)
        .createConnection();
  }

  @Override
  public void close() throws IOException {
    for (Relay relay : relays()) {
      relay.close();
    }
  }

  private static Connection openWire(Relay relay, String clientId, boolean pulls)
      throws JMSException {
    var factory =
        new ActiveMQConnectionFactory(
            relay.url("tcp") + "?wireFormat.maxInactivityDuration=" + SILENCE_MILLIS);
    factory.setClientID(clientId);
    factory.setCloseTimeout(2000);
    factory.getRedeliveryPolicy().setMaximumRedeliveries(-1);
    factory.getRedeliveryPolicy().setInitialRedeliveryDelay(0);
    factory.getRedeliveryPolicy().setRedeliveryDelay(0);
    if (pulls) {
      factory.getPrefetchPolicy().setAll(0);
    }
    return factory.createConnection();
  }
}
