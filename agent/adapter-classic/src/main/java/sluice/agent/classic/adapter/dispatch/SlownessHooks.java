package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.TopicSubscription;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;

/**
 * Hooks that keep the broker from calling a consumer slow for a backlog that Sluice caused. A
 * consumer that stops acknowledging fills its prefetch and is no longer held, so the broker then
 * treats it as usual.
 */
public final class SlownessHooks {
  /** How long after a hold a full prefetch buffer is still blamed on that hold. */
  private static final long GRACE_MILLIS = 1000;

  private SlownessHooks() {}

  /**
   * Reports a consumer that was just held as already marked slow. The broker asks this just before
   * it marks, warns and sends advisories.
   */
  public static boolean needsNoMark(AbstractSubscription subscription, Object caller) {
    if (subscription.isSlowConsumer()) {
      return true;
    }
    long now = System.currentTimeMillis();
    return Math.abs(now - lastHeldMillis(subscription, now)) < GRACE_MILLIS;
  }

  /**
   * The time of the last acknowledgement or hold, whichever is later, so that waiting for Sluice
   * does not count as failing to acknowledge.
   */
  public static long lastAckOrHold(Subscription subscription, Object strategy) {
    return Math.max(
        subscription.getTimeOfLastMessageAck(),
        lastHeldMillis(subscription, System.currentTimeMillis()));
  }

  /**
   * The backlog that the broker compares with a subscriber's pending-message limit, without the
   * part that Sluice caused.
   */
  public static int backlogOfItsOwn(PendingMessageCursor cursor, TopicSubscription subscription) {
    int size = cursor.size();
    try {
      GatedConsumer gated = GatedConsumer.find(subscription);
      return gated == null ? size : size - gated.excused(subscription, size);
    } catch (Throwable fault) {
      LOG.fault("sparing a held consumer", fault);
      return size;
    }
  }

  /** When Sluice last held the consumer; 0 for never. */
  private static long lastHeldMillis(Subscription subscription, long nowMillis) {
    try {
      GatedConsumer gated =
          subscription instanceof AbstractSubscription
              ? GatedConsumer.find((AbstractSubscription) subscription)
              : null;
      if (gated != null
          && subscription.getDispatchedQueueSize() == 0
          && gated.waitsForScheduler()) {
        return nowMillis;
      }
      return gated == null ? 0 : gated.lastHeldMillis(nowMillis);
    } catch (Throwable fault) {
      LOG.fault("sparing a held consumer", fault);
      return 0;
    }
  }
}
