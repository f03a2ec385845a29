package sluice.testbed.host;

import static java.util.Collections.singletonList;
import static java.util.Objects.requireNonNull;

import java.util.Map;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.BridgeConfiguration;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.DivertConfiguration;
import org.apache.activemq.artemis.core.config.FederationConfiguration;
import org.apache.activemq.artemis.core.config.amqpBrokerConnectivity.AMQPBrokerConnectConfiguration;
import org.apache.activemq.artemis.core.config.amqpBrokerConnectivity.AMQPMirrorBrokerConnectionElement;
import org.apache.activemq.artemis.core.config.federation.FederationAddressPolicyConfiguration;
import org.apache.activemq.artemis.core.config.federation.FederationQueuePolicyConfiguration;
import org.apache.activemq.artemis.core.config.federation.FederationUpstreamConfiguration;
import org.apache.activemq.artemis.core.filter.impl.FilterImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;

/**
 * An Artemis broker for random programs: its link to a second broker, and an operator's commands.
 * The setting {@code other} is that broker's URL, and {@code link} is {@code federation}, {@code
 * mirror}, or {@code bridges} for a core bridge from each queue that {@code queues} lists.
 */
@SuppressWarnings("removal") // 2.31 has no SimpleString.of.
final class ArtemisSetUps implements Extension<ActiveMQServer> {
  private static final String OTHER = "other";

  @Override
  public void configure(ActiveMQServer broker, Map<String, String> settings) throws Exception {
    Configuration configuration = broker.getConfiguration();
    String url = settings.get(OTHER);
    if (url != null) {
      configuration.addConnectorConfiguration(OTHER, url);
    }
    if (settings.containsKey("queues")) {
      for (String name : settings.get("queues").split(" ", -1)) {
        configuration.addQueueConfiguration(queue(name));
        if ("bridges".equals(settings.get("link"))) {
          configuration.getBridgeConfigurations().add(bridge(name));
        }
      }
    }
    if ("federation".equals(settings.get("link"))) {
      configuration.getFederationConfigurations().add(federation());
    } else if ("mirror".equals(settings.get("link"))) {
      AMQPBrokerConnectConfiguration mirror = new AMQPBrokerConnectConfiguration("mirror", url);
      mirror.setRetryInterval(100);
      mirror.setReconnectAttempts(-1);
      mirror.addElement(new AMQPMirrorBrokerConnectionElement().setDurable(true));
      mirror.parseURI();
      configuration.addAMQPConnection(mirror);
    }
  }

  /**
   * {@code queue NAME}, {@code last-value NAME KEY}, {@code dead-letters NAME TO}, {@code bridge
   * NAME}, and {@code divert}, {@code copy} or {@code move} with {@code FROM TO [SELECTOR]}.
   */
  @Override
  public long command(ActiveMQServer broker, String[] words) throws Exception {
    String name = words[1];
    String selector = words.length > 3 ? words[3] : null;
    switch (words[0]) {
      case "queue":
        broker.createQueue(queue(name), true);
        return 0;
      case "last-value":
        broker.createQueue(queue(name).setLastValue(true).setLastValueKey(words[2]));
        return 0;
      case "dead-letters":
        broker
            .getAddressSettingsRepository()
            .addMatch(
                name,
                new AddressSettings()
                    .setMaxDeliveryAttempts(2)
                    .setDeadLetterAddress(new SimpleString(words[2]))
                    .setExpiryAddress(new SimpleString(words[2])));
        return 0;
      case "bridge":
        ArtemisReleases.deploy(broker, bridge(name));
        return 0;
      case "divert":
      case "copy":
        broker.deployDivert(
            new DivertConfiguration()
                .setName(name + ".divert")
                .setAddress(name)
                .setForwardingAddress(words[2])
                .setExclusive(words[0].equals("divert"))
                .setFilterString(selector));
        return 0;
      case "move":
        Queue from = broker.locateQueue(name);
        // One pass can miss messages that are being read from their pages.
        do {
          from.moveReferences(FilterImpl.createFilter(selector), new SimpleString(words[2]), null);
        } while (selector == null && from.getMessageCount() > 0);
        return 0;
      default:
        return Extension.super.command(broker, words);
    }
  }

  private static BridgeConfiguration bridge(String name) {
    return new BridgeConfiguration()
        .setName(name)
        .setQueueName(name)
        .setRetryInterval(100)
        .setStaticConnectors(singletonList(OTHER));
  }

  private static QueueConfiguration queue(String name) {
    return requireNonNull(
        QueueConfiguration.fromJSON("{\"name\": \"" + name + "\", \"routing-type\": \"ANYCAST\"}"));
  }

  /** Takes from the other broker what this one has consumers for. */
  private static FederationConfiguration federation() {
    FederationUpstreamConfiguration upstream = new FederationUpstreamConfiguration();
    upstream.setName("upstream");
    upstream.getConnectionConfiguration().setStaticConnectors(singletonList(OTHER));
    upstream.getConnectionConfiguration().setRetryInterval(100).setCircuitBreakerTimeout(100);
    upstream.addPolicyRef("queues");
    upstream.addPolicyRef("topics");
    return new FederationConfiguration()
        .setName("federation")
        .addUpstreamConfiguration(upstream)
        .addFederationPolicy(
            new FederationQueuePolicyConfiguration()
                .setName("queues")
                .addInclude(
                    new FederationQueuePolicyConfiguration.Matcher()
                        .setAddressMatch("#.queue")
                        .setQueueMatch("#"))
                .addInclude(
                    new FederationQueuePolicyConfiguration.Matcher()
                        .setAddressMatch("run.#")
                        .setQueueMatch("run.#")))
        .addFederationPolicy(
            new FederationAddressPolicyConfiguration()
                .setName("topics")
                .setMaxHops(1)
                .addInclude(
                    new FederationAddressPolicyConfiguration.Matcher().setAddressMatch("#.topic")));
  }
}
