package sluice.agent.contract;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import javax.jms.Connection;
import javax.jms.ConnectionFactory;
import javax.jms.JMSException;
import javax.jms.MessageConsumer;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.server.SystemLauncher;
import org.apache.qpid.server.SystemLauncherListener;
import org.apache.qpid.server.model.Broker;
import org.apache.qpid.server.model.Exchange;
import org.apache.qpid.server.model.Port;
import org.apache.qpid.server.model.Queue;
import org.apache.qpid.server.model.SystemConfig;
import org.apache.qpid.server.model.VirtualHost;
import org.apache.qpid.server.model.VirtualHostNode;

/** A broker in memory that knows nothing of Sluice. */
public final class EmbeddedQpid extends JmsBroker {
  private static final String CONFIGURATION =
      """
      {"name": "contract", "modelVersion": "9.0",
       "authenticationproviders": [{"name": "anyone", "type": "Anonymous"}],
       "ports": [{"name": "amqp", "port": 0, "bindingAddress": "127.0.0.1",
                  "authenticationProvider": "anyone",
                  "virtualhostaliases": [{"name": "any", "type": "hostnameAlias"}]}]}
      """;

  private final SystemLauncher launcher;
  private final Broker<?> broker;
  private final VirtualHostNode<?> node;

  public EmbeddedQpid(Path folder) throws Exception {
    // Without this, the memory store refuses persistent messages.
    System.setProperty("qpid.tests.mms.messagestore.persistence", "true");
    SystemConfig<?>[] system = new SystemConfig<?>[1];
    launcher =
        new SystemLauncher(
            new SystemLauncherListener.DefaultSystemLauncherListener() {
              @Override
              public void onContainerResolve(SystemConfig<?> resolved) {
                system[0] = resolved;
              }
            });
    Path file = Files.writeString(folder.resolve("broker.json"), CONFIGURATION);
    launcher.startup(
        Map.of(
            "type",
            "Memory",
            "initialConfigurationLocation",
            file.toUri().toString(),
            "startupLoggedToSystemOut",
            false,
            "context",
            Map.of("qpid.work_dir", folder.toString())));
    broker = (Broker<?>) system[0].getContainer();
    node =
        broker.createChild(
            VirtualHostNode.class,
            Map.of(
                "name",
                "default",
                "type",
                "Memory",
                "defaultVirtualHostNode",
                true,
                "virtualHostInitialConfiguration",
                "{\"type\": \"Memory\"}"));
  }

  @Override
  protected ConnectionFactory factory() {
    Port<?> port = broker.getChildByName(Port.class, "amqp");
    return new JmsConnectionFactory("amqp://127.0.0.1:" + port.getBoundPort());
  }

  /** A topic is an exchange. */
  @Override
  protected void create(String name, boolean isTopic) {
    VirtualHost<?> host = node.getVirtualHost();
    if (host.getAttainedMessageDestination(name, false) != null) {
      return;
    }
    if (isTopic) {
      host.createChild(Exchange.class, Map.of("name", name, "type", "fanout"));
    } else {
      host.createChild(Queue.class, Map.of("name", name));
    }
  }

  /** A closing connection rolls back first, so a consumer that is open gets its messages again. */
  @Override
  protected void close(MessageConsumer consumer, Connection own) throws JMSException {
    consumer.close();
    own.close();
  }

  @Override
  protected void stopBroker() {
    launcher.shutdown();
  }
}
