package sluice.agent.classic.adapter.dispatch;

import java.util.function.LongConsumer;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.jspecify.annotations.Nullable;

/** Lets a fleet pause, resume and time the dispatch to one consumer. Any thread may call. */
public final class DispatchControl {
  private DispatchControl() {}

  /**
   * Sets the listener that gets the hash of each dispatched message's id; null removes it. The
   * listener must not refer to the subscription.
   */
  public static void time(AbstractSubscription subscription, @Nullable LongConsumer timer) {
    GatedConsumer gated = GatedConsumer.find(subscription);
    if (gated != null) {
      gated.timer = timer;
    }
  }

  /** Keeps the consumer's messages in the broker until {@link #resume}. */
  public static void pause(AbstractSubscription subscription) {
    GatedConsumer gated = GatedConsumer.toAsk(subscription);
    if (gated != null) {
      gated.paused = true;
    }
  }

  public static void resume(AbstractSubscription subscription) {
    GatedConsumer gated = GatedConsumer.find(subscription);
    if (gated != null && gated.paused) {
      gated.resume();
    }
  }
}
