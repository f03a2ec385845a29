package sluice.agent.artemis.adapter.dispatch;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.util.concurrent.Executor;
import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;

/**
 * Hooks that keep the broker from treating a consumer that Sluice holds as slow, or as having no
 * messages left.
 */
public final class HeldConsumerHooks {
  private HeldConsumerHooks() {}

  /**
   * Delays the broker's "no more messages" reply until the held message has been sent; except for a
   * browser, only briefly. The broker sends that reply after a try at delivery, and it ends a
   * receiveNoWait, a drain or a browse.
   */
  public static void answerWhenNotHeld(
      Executor executor, Runnable answer, ServerConsumerImpl consumer) {
    Runnable work = answer;
    try {
      GatedConsumer gated = GatedConsumers.find(consumer);
      if (gated != null) {
        work = new EmptyReply(executor, answer, consumer, gated)::sendOrDelay;
      }
    } catch (Throwable fault) {
      LOG.fault(EmptyReply.TASK, fault);
    }
    executor.execute(work);
  }

  /**
   * A queue stops at a message whose group's owner is held. Its other consumers are then offered
   * nothing, and so are never refused themselves.
   */
  private static boolean waitsBehindAnother(ServerConsumerImpl consumer) {
    Queue queue = consumer.getQueue();
    if (queue.getGroupCount() == 0) {
      return false;
    }
    for (Consumer other : queue.getConsumers()) {
      GatedConsumer gated = GatedConsumers.find(other);
      if (gated != null && gated.wasHeldLately()) {
        return consumer.getMessagesInTransit() <= 1;
      }
    }
    return false;
  }

  /** The slow-consumer policy judges a period only if Sluice held nothing back in it. */
  public static float rateUnlessHeld(ServerConsumerImpl consumer, Object reaper) {
    float rate = consumer.getRate();
    try {
      GatedConsumer gated = GatedConsumers.find(consumer);
      return (gated != null && gated.wasHeldSinceLastAsked())
              || (gated != null
                  && gated.waitsForScheduler()
                  && consumer.getMessagesInTransit() <= 1)
              || waitsBehindAnother(consumer)
          ? Float.MAX_VALUE
          : rate;
    } catch (Throwable fault) {
      LOG.fault("sparing a held consumer", fault);
      return rate;
    }
  }
}
