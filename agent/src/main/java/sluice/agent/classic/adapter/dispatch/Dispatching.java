package sluice.agent.classic.adapter.dispatch;

import java.util.function.LongConsumer;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.jspecify.annotations.Nullable;

/** What a fleet does at a consumer's gate. Any thread may call. */
public final class Dispatching {
  private Dispatching() {}

  /** Takes what hears the hash of each message's id, or null. It must not hold the subscription. */
  public static void time(AbstractSubscription subscription, @Nullable LongConsumer timer) {
    Subscriber subscriber = Subscriber.find(subscription);
    if (subscriber != null) {
      subscriber.timer = timer;
    }
  }

  /** Its messages stay in the broker until {@link #resume}. */
  public static void pause(AbstractSubscription subscription) {
    Subscriber subscriber = Subscriber.toAsk(subscription);
    if (subscriber != null) {
      subscriber.paused = true;
    }
  }

  public static void resume(AbstractSubscription subscription) {
    Subscriber subscriber = Subscriber.find(subscription);
    if (subscriber != null && subscriber.paused) {
      subscriber.resume();
    }
  }
}
