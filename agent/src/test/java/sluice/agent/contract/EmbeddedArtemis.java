package sluice.agent.contract;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import javax.jms.ConnectionFactory;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ActiveMQServers;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** A broker in memory that knows nothing of Sluice. */
public final class EmbeddedArtemis extends JmsBroker {
  private final ActiveMQServer broker;
  private final String url = "tcp://127.0.0.1:" + freePort();

  @SuppressWarnings("deprecation") // Old releases have only that spelling of addAddressSetting.
  public EmbeddedArtemis(Path folder) throws Exception {
    ConfigurationImpl configuration = new ConfigurationImpl();
    configuration.setBrokerInstance(folder.toFile());
    configuration
        .setPersistenceEnabled(false)
        .setSecurityEnabled(false)
        .setJMXManagementEnabled(false)
        .addAcceptorConfiguration("tcp", url);
    configuration.addAddressesSetting(
        "contract.#",
        new AddressSettings()
            .setMaxDeliveryAttempts(ATTEMPTS)
            .setDeadLetterAddress(SimpleString.toSimpleString("dead"))
            .setAutoCreateDeadLetterResources(true));
    broker = ActiveMQServers.newActiveMQServer(configuration, false);
    broker.start();
  }

  @Override
  protected ConnectionFactory factory() {
    return new ActiveMQConnectionFactory(url);
  }

  /** A dead-letter queue has an address of another name, and is made with its first message. */
  @Override
  public TestConsumer subscribe(String queue) throws Exception {
    if (!queue.startsWith("DLQ.")) {
      return super.subscribe(queue);
    }
    broker.createQueue(
        new QueueConfiguration(queue)
            .setAddress("dead")
            .setFilterString("_AMQ_ORIG_ADDRESS = '" + queue.substring(4) + "'"),
        true);
    return super.subscribe("dead::" + queue);
  }

  @Override
  protected void stopBroker() throws Exception {
    broker.stop();
  }

  /** An old release cannot tell which port it was given. */
  private static int freePort() throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return free.getLocalPort();
    }
  }
}
