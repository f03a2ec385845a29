package sluice.testbed.host;

import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.FederationConfiguration;
import org.apache.activemq.artemis.core.config.amqpBrokerConnectivity.AMQPBrokerConnectConfiguration;
import org.apache.activemq.artemis.core.config.amqpBrokerConnectivity.AMQPBrokerConnectionAddressType;
import org.apache.activemq.artemis.core.config.amqpBrokerConnectivity.AMQPBrokerConnectionElement;
import org.apache.activemq.artemis.core.config.amqpBrokerConnectivity.AMQPFederatedBrokerConnectionElement;
import org.apache.activemq.artemis.core.config.amqpBrokerConnectivity.AMQPFederationQueuePolicyElement;
import org.apache.activemq.artemis.core.config.amqpBrokerConnectivity.AMQPMirrorBrokerConnectionElement;
import org.apache.activemq.artemis.core.config.federation.FederationQueuePolicyConfiguration;
import org.apache.activemq.artemis.core.config.federation.FederationUpstreamConfiguration;
import org.apache.activemq.artemis.core.postoffice.QueueBinding;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.cluster.MessageFlowRecord;
import org.apache.activemq.artemis.core.server.cluster.impl.ClusterConnectionImpl;

/**
 * Links to the broker at the setting {@code far}, of the kind that {@code link} names, for the
 * queues {@code bulk} and {@code alerts}.
 */
final class ArtemisLinks implements Extension<ActiveMQServer> {
  @Override
  public void configure(ActiveMQServer server, Map<String, String> settings) throws Exception {
    Configuration broker = server.getConfiguration();
    for (String queue : Arrays.asList("bulk", "alerts")) {
      broker.addQueueConfiguration(
          QueueConfiguration.fromJSON(
              "{\"name\": \"" + queue + "\", \"routing-type\": \"ANYCAST\"}"));
    }

    String far = settings.get("far");
    if (far == null) {
      return;
    }
    String link = String.valueOf(settings.get("link"));
    if (link.equals("core-federation")) {
      broker.addConnectorConfiguration("far", far);
      broker.getFederationConfigurations().add(coreFederation());
      return;
    }

    AMQPBrokerConnectConfiguration connection = new AMQPBrokerConnectConfiguration("far", far);
    connection.setRetryInterval(100).setReconnectAttempts(-1);
    if (link.equals("mirror")) {
      connection.addElement(new AMQPMirrorBrokerConnectionElement());
    } else if (link.equals("amqp-federation")) {
      AmqpFederation.addTo(connection);
    } else {
      for (String queue : Arrays.asList("bulk", "alerts")) {
        connection.addElement(
            new AMQPBrokerConnectionElement()
                .setMatchAddress(queue)
                .setType(
                    link.equals("sender")
                        ? AMQPBrokerConnectionAddressType.SENDER
                        : AMQPBrokerConnectionAddressType.RECEIVER));
      }
    }
    broker.addAMQPConnection(connection);
  }

  /**
   * {@code consumers QUEUE} counts those that this broker knows of, on any broker of a cluster, and
   * {@code queues ADDRESS} an address's queues. {@code active} is 1 once the broker serves, and
   * {@code replicated} once its replica has caught up. {@code links} counts its cluster links that
   * are up.
   */
  @Override
  public long command(ActiveMQServer server, String[] words) {
    if (words[0].equals("active") || words[0].equals("replicated")) {
      return (words[0].equals("active") ? server.isActive() : server.isReplicaSync()) ? 1 : 0;
    }
    if (words[0].equals("links")) {
      return server.getClusterManager().getClusterConnections().stream()
          .flatMap(cluster -> ((ClusterConnectionImpl) cluster).getRecords().values().stream())
          .map(MessageFlowRecord::getBridge)
          .filter(bridge -> bridge != null && bridge.isConnected())
          .count();
    }
    if (words[0].equals("queues")) {
      return server
          .getPostOffice()
          .getAllBindings()
          .filter(binding -> binding.getAddress().toString().equals(words[1]))
          .count();
    }
    return server
        .getPostOffice()
        .getAllBindings()
        .filter(binding -> binding.getRoutingName().toString().equals(words[1]))
        .mapToLong(binding -> ((QueueBinding) binding).consumerCount())
        .sum();
  }

  /** A class of its own, since old releases lack its types. */
  private static final class AmqpFederation {
    static void addTo(AMQPBrokerConnectConfiguration connection) {
      AMQPFederationQueuePolicyElement queues = new AMQPFederationQueuePolicyElement();
      queues.setName("both").addToIncludes("#", "bulk").addToIncludes("#", "alerts");
      connection.addElement(
          new AMQPFederatedBrokerConnectionElement("far").addLocalQueuePolicy(queues));
    }
  }

  private static FederationConfiguration coreFederation() {
    FederationQueuePolicyConfiguration queues =
        new FederationQueuePolicyConfiguration().setName("both");
    for (String queue : Arrays.asList("bulk", "alerts")) {
      queues.addInclude(
          new FederationQueuePolicyConfiguration.Matcher()
              .setAddressMatch("#")
              .setQueueMatch(queue));
    }
    FederationUpstreamConfiguration upstream = new FederationUpstreamConfiguration();
    upstream.setName("far").addPolicyRef("both");
    upstream.getConnectionConfiguration().setStaticConnectors(Collections.singletonList("far"));
    return new FederationConfiguration()
        .setName("far")
        .addFederationPolicy(queues)
        .addUpstreamConfiguration(upstream);
  }
}
