package sluice.agent.contract;

import java.nio.file.Path;
import javax.jms.ConnectionFactory;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ActiveMQServers;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** A broker in memory that knows nothing of Sluice. */
public final class EmbeddedArtemis extends JmsBroker {
  private final ActiveMQServer broker;

  public EmbeddedArtemis(Path folder) throws Exception {
    ConfigurationImpl configuration = new ConfigurationImpl();
    configuration.setBrokerInstance(folder.toFile());
    configuration
        .setPersistenceEnabled(false)
        .setSecurityEnabled(false)
        .setJMXManagementEnabled(false)
        .addAcceptorConfiguration("tcp", "tcp://127.0.0.1:0");
    broker = ActiveMQServers.newActiveMQServer(configuration, false);
    broker.start();
  }

  @Override
  protected ConnectionFactory factory() {
    return new ActiveMQConnectionFactory(
        "tcp://127.0.0.1:" + broker.getRemotingService().getAcceptor("tcp").getActualPort());
  }

  @Override
  protected void stopBroker() throws Exception {
    broker.stop();
  }
}
