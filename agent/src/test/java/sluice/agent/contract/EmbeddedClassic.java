package sluice.agent.contract;

import java.nio.file.Path;
import javax.jms.ConnectionFactory;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.BrokerService;

/** A broker in memory that knows nothing of Sluice. */
public final class EmbeddedClassic extends JmsBroker {
  private final BrokerService broker = new BrokerService();

  public EmbeddedClassic(Path folder) throws Exception {
    broker.setPersistent(false);
    broker.setUseJmx(false);
    broker.setUseShutdownHook(false);
    broker.setDataDirectoryFile(folder.toFile());
    broker.addConnector("tcp://127.0.0.1:0");
    broker.start();
  }

  @Override
  protected ConnectionFactory factory() throws Exception {
    return new ActiveMQConnectionFactory(
        broker.getTransportConnectors().get(0).getServer().getConnectURI());
  }

  @Override
  protected void stopBroker() throws Exception {
    broker.stop();
  }
}
