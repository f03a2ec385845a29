package sluice.agent.classic.adapter.dispatch;

import java.util.List;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.Subscription;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Bridges;
import sluice.agent.classic.adapter.order.SortedDispatch;
import sluice.spi.dispatch.DispatchTrigger;

/**
 * Keeps a bridge from taking the messages that a queue's local consumers would have prefetched.
 *
 * <p>The stock broker deals messages out in turn, into each consumer's prefetch buffer. Sluice's
 * in-flight window leaves a local consumer's part in the queue, where a bridge, which has no
 * window, would take it all to the far broker. So as many messages as that part has are kept for
 * the local consumer, which still takes the most important first. The queue's dispatch lock guards
 * it.
 */
final class BridgeShare {
  private final DispatchTrigger queue;

  /** Whether any consumer's window has been full. */
  private boolean inUse;

  private boolean heldBridge;

  BridgeShare(DispatchTrigger queue) {
    this.queue = queue;
  }

  /** How many messages are kept for one local consumer. */
  static final class Part {
    private boolean hasWindow;
    private double messages;
  }

  /** Records the outcome of offering the consumer a message that it selects. */
  void asked(Part part, boolean admitted, boolean windowIsFull) {
    if (admitted) {
      part.messages = Math.max(0, part.messages - 1);
    } else if (windowIsFull) {
      part.hasWindow = true;
      inUse = true;
    } else {
      leaves(part);
    }
  }

  boolean isInUse() {
    return inUse;
  }

  /** Stops keeping messages for a consumer that is held, or that selects other messages. */
  void leaves(Part part) {
    if (part.hasWindow) {
      part.hasWindow = false;
      part.messages = 0;
      if (heldBridge) {
        heldBridge = false;
        queue.wake();
      }
    }
  }

  /** Whether more messages wait than are kept for local consumers. */
  boolean hasSpareFor(Queue live, Subscription bridge) {
    double kept = 0;
    for (Subscription local : live.getConsumers()) {
      Part part = partOf(live, local);
      int order = Integer.compare(priorityOf(local), priorityOf(bridge));
      if (part != null && order >= 0) {
        // The broker fills the prefetch of a consumer with a higher priority first.
        kept +=
            order > 0 ? local.countBeforeFull() : Math.min(part.messages, local.countBeforeFull());
      }
    }
    boolean spare = kept < 1 || SortedDispatch.waiting(live) >= kept + 1;
    heldBridge |= !spare;
    return spare;
  }

  /** Notes that a bridge took a message, which adds to what is kept for each local consumer. */
  void tookOne(Queue live) {
    List<Subscription> consumers = live.getConsumers();
    long bridges = consumers.stream().filter(each -> Bridges.owns(each) && !each.isFull()).count();
    for (Subscription local : consumers) {
      Part part = partOf(live, local);
      if (part != null) {
        part.messages =
            Math.min(part.messages + 1.0 / Math.max(1, bridges), local.countBeforeFull());
      }
    }
  }

  private static int priorityOf(Subscription consumer) {
    return consumer.getConsumerInfo().getPriority();
  }

  /** The consumer's part; null unless its window has been full. */
  private static @Nullable Part partOf(Queue live, Subscription consumer) {
    GatedConsumer gated =
        consumer instanceof AbstractSubscription
            ? GatedConsumer.find((AbstractSubscription) consumer)
            : null;
    Part part = gated == null ? null : gated.partOf(live);
    return part != null && part.hasWindow ? part : null;
  }
}
