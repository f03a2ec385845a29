package sluice.agent.contract;

import java.nio.file.Path;
import javax.jms.ConnectionFactory;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.policy.IndividualDeadLetterStrategy;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;

/** A broker in memory that knows nothing of Sluice. */
public final class EmbeddedClassic extends JmsBroker {
  private final BrokerService broker = new BrokerService();

  public EmbeddedClassic(Path folder) throws Exception {
    broker.setPersistent(false);
    broker.setUseJmx(false);
    broker.setUseShutdownHook(false);
    broker.setDataDirectoryFile(folder.toFile());
    IndividualDeadLetterStrategy deadLetters = new IndividualDeadLetterStrategy();
    deadLetters.setQueuePrefix("DLQ.");
    PolicyEntry all = new PolicyEntry();
    all.setDeadLetterStrategy(deadLetters);
    all.setExpireMessagesPeriod(1000);
    broker.setDestinationPolicy(new PolicyMap());
    broker.getDestinationPolicy().setDefaultEntry(all);
    broker.addConnector("tcp://127.0.0.1:0");
    broker.start();
  }

  @Override
  protected ConnectionFactory factory() throws Exception {
    ActiveMQConnectionFactory factory =
        new ActiveMQConnectionFactory(
            broker.getTransportConnectors().get(0).getServer().getConnectURI());
    factory.getRedeliveryPolicy().setMaximumRedeliveries(ATTEMPTS - 1);
    factory.getRedeliveryPolicy().setInitialRedeliveryDelay(0);
    factory.getRedeliveryPolicy().setRedeliveryDelay(0);
    return factory;
  }

  @Override
  protected void stopBroker() throws Exception {
    broker.stop();
  }
}
