package sluice.agent.classic.adapter.dispatch;

import java.util.function.LongConsumer;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.jspecify.annotations.Nullable;

/** What a fleet does at a consumer's gate. Any thread may call. */
public final class DispatchControl {
  private DispatchControl() {}

  /** Takes what hears the hash of each message's id, or null. It must not hold the subscription. */
  public static void time(AbstractSubscription subscription, @Nullable LongConsumer timer) {
    GatedConsumer gated = GatedConsumer.find(subscription);
    if (gated != null) {
      gated.timer = timer;
    }
  }

  /** Its messages stay in the broker until {@link #resume}. */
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
