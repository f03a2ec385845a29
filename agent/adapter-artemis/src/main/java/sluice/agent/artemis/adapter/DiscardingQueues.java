package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.core.settings.impl.AddressFullMessagePolicy;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;

/**
 * Finds the queues where the broker would discard messages because Sluice holds others. Those are
 * not paced.
 */
public final class DiscardingQueues {
  private DiscardingQueues() {}

  /**
   * Whether the broker would discard from this queue, going by what the operator has configured. A
   * client can make its own subscription a ring, and must not escape its limits that way.
   */
  public static boolean includes(Queue queue) {
    if (!(queue instanceof QueueImpl) || queue.isInternalQueue()) {
      return false;
    }
    AddressSettings settings =
        BrokerInternals.serverOf((QueueImpl) queue)
            .getAddressSettingsRepository()
            .getMatch(queue.getAddress().toString());

    if (queue.getRingSize() > 0
        && (queue.isConfigurationManaged()
            || queue.getRingSize() == settings.getDefaultRingSize())) {
      LOG.leftAlone(
          "ring queue", "ring queues are not paced, since the broker discards what waits in them");
      return true;
    }
    if (settings.getAddressFullMessagePolicy() == AddressFullMessagePolicy.DROP) {
      LOG.leftAlone(
          "dropping address",
          "an address whose address-full-policy is DROP is not paced,"
              + " since the broker discards new messages once those that wait have filled it");
      return true;
    }
    return false;
  }
}
