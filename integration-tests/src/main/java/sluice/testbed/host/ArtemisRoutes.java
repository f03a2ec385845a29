package sluice.testbed.host;

import java.util.Map;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.DivertConfiguration;
import org.apache.activemq.artemis.core.filter.Filter;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.settings.impl.AddressFullMessagePolicy;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;

/**
 * Diverts from {@code in.slow}, {@code in.urgent} and {@code in.plain} to the queue {@code work};
 * dead-letter and expiry queues that the broker makes for each of {@code orders.#}; two queues
 * under {@code tight} that discard what they have no room for; and an operator's commands.
 */
@SuppressWarnings("removal") // 2.31 has no SimpleString.of.
final class ArtemisRoutes implements Extension<ActiveMQServer> {
  @Override
  public void configure(ActiveMQServer server, Map<String, String> settings) {
    Configuration broker = server.getConfiguration();
    for (String queue : new String[] {"work", "parked"}) {
      broker.addQueueConfiguration(
          QueueConfiguration.fromJSON(
              "{\"name\": \"" + queue + "\", \"routing-type\": \"ANYCAST\"}"));
    }
    for (String from : new String[] {"in.slow", "in.urgent", "in.plain"}) {
      broker.addDivertConfiguration(
          new DivertConfiguration()
              .setName("from-" + from)
              .setRoutingName("from-" + from)
              .setAddress(from)
              .setForwardingAddress("work")
              .setExclusive(true));
    }
    ArtemisReleases.addSettings(broker, "tight.ring", new AddressSettings().setDefaultRingSize(20));
    ArtemisReleases.addSettings(
        broker,
        "tight.drop",
        new AddressSettings()
            .setMaxSizeBytes(50_000)
            .setAddressFullMessagePolicy(AddressFullMessagePolicy.DROP));
    ArtemisReleases.addSettings(
        broker,
        "orders.#",
        new AddressSettings()
            .setDeadLetterAddress(new SimpleString("failed"))
            .setAutoCreateDeadLetterResources(true)
            .setDeadLetterQueuePrefix(new SimpleString(""))
            .setDeadLetterQueueSuffix(new SimpleString(".failed"))
            .setExpiryAddress(new SimpleString("late"))
            .setAutoCreateExpiryResources(true)
            .setExpiryQueuePrefix(new SimpleString(""))
            .setExpiryQueueSuffix(new SimpleString(".late")));
  }

  /** {@code fail}, {@code expire}, {@code park} or {@code retry} all messages of a queue. */
  @Override
  public long command(ActiveMQServer server, String[] words) throws Exception {
    Queue queue = server.locateQueue(words[1]);
    switch (words[0]) {
      case "fail":
        return queue.sendMessagesToDeadLetterAddress(null);
      case "expire":
        return queue.expireReferences((Filter) null);
      case "park":
        return queue.moveReferences(null, new SimpleString("parked"), null);
      case "retry":
        return queue.retryMessages(null);
      default:
        return Extension.super.command(server, words);
    }
  }
}
