package sluice.agent.classic.adapter.dispatch;

import static java.util.concurrent.TimeUnit.MINUTES;

import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.command.BrokerId;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.NetworkBridgeFilter;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.SideTable;

/**
 * Keeps the messages that a moved client has left behind off routes that are too long for them.
 *
 * <p>In a mesh, the news of the client's new consumer can come over a detour first. The broker
 * checks only the next hop against {@code networkTTL}, so a message that has crossed a bridge
 * already would use its last hop there, and stay for good on a broker without consumers. It waits
 * for the shorter route instead.
 */
public final class RemainingHops {
  /**
   * After this time the broker decides alone again, since a further bridge may allow more hops than
   * the one that is seen from here.
   */
  public static final long CHECK_FOR_NANOS = MINUTES.toNanos(1);

  private static final SideTable<Queue, Long> DEPARTED_AT_NANOS = new SideTable<>();

  private RemainingHops() {}

  /** Starts the check for a queue whose consumer is being moved to another broker. */
  public static synchronized void checkFor(Queue queue) {
    DEPARTED_AT_NANOS.put(queue, DEPARTED_AT_NANOS.get(queue), System.nanoTime());
  }

  /** Whether the message would run out of hops before it reached the bridge's far consumer. */
  static boolean areTooFew(Subscription bridge, MessageReference node, Queue queue) {
    Long departedAt = DEPARTED_AT_NANOS.get(queue);
    if (departedAt == null || System.nanoTime() - departedAt > CHECK_FOR_NANOS) {
      return false;
    }
    ConsumerInfo demand = bridge.getConsumerInfo();
    return demand.getAdditionalPredicate() instanceof NetworkBridgeFilter
        && areTooFew(
            node.getMessage().getBrokerPath(),
            demand.getBrokerPath(),
            ((NetworkBridgeFilter) demand.getAdditionalPredicate()).getMessageTTL());
  }

  /**
   * Follows the route hop by hop. A hop back to a broker that the message has passed is a replay,
   * which is allowed whatever the limit.
   *
   * @param passed the brokers that have forwarded the message; null for none
   * @param route the brokers on the way to the consumer, its own first and the next one last
   * @param limit the most hops; negative for none
   */
  static boolean areTooFew(BrokerId @Nullable [] passed, BrokerId @Nullable [] route, int limit) {
    if (route == null || limit < 0) {
      return false;
    }
    for (int i = route.length - 1, hops = passed == null ? 0 : passed.length; i >= 0; i--, hops++) {
      if (hops >= limit && !NetworkBridgeFilter.contains(passed, route[i])) {
        return true;
      }
    }
    return false;
  }
}
