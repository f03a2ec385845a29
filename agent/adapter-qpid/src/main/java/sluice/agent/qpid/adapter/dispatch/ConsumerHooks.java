package sluice.agent.qpid.adapter.dispatch;

import static sluice.agent.qpid.adapter.RuntimeAccess.LOG;

import java.util.Iterator;
import org.apache.qpid.server.consumer.AbstractConsumerTarget;
import org.apache.qpid.server.consumer.ConsumerTarget;
import org.apache.qpid.server.message.MessageInstanceConsumer;
import org.apache.qpid.server.queue.QueueConsumer;
import org.apache.qpid.server.queue.QueueConsumerManager;
import org.apache.qpid.server.session.AMQPSession;

/** Hooks that keep the broker from misreading a held consumer, and report when one closes. */
public final class ConsumerHooks {
  private ConsumerHooks() {}

  /**
   * A consumer that leaves a message in its queue notifies another. Two that are held would do so
   * in turns without end, so they are left out; their gates wake them.
   */
  public static Iterator<QueueConsumer<?, ?>> notHeld(
      QueueConsumerManager consumers, Object queue) {
    Iterator<QueueConsumer<?, ?>> interested = consumers.getInterestedIterator();
    try {
      return new UnheldConsumers(interested);
    } catch (Throwable fault) {
      LOG.fault("notifying consumers", fault);
      return interested;
    }
  }

  /** An AMQP 1.0 client asks for all that there is, and then to be told that there is no more. */
  public static void draining(AMQPSession<?, ?> session, ConsumerTarget<?> target, Object link) {
    try {
      for (MessageInstanceConsumer<?> consumer :
          ((AbstractConsumerTarget<?>) target).getConsumers()) {
        GatedConsumer gated = GatedConsumers.toAsk(consumer);
        if (gated != null) {
          gated.drain.start();
        }
      }
    } catch (Throwable fault) {
      LOG.fault("noting a drain", fault);
    }
    target.notifyWork();
  }

  /** The broker answers a drain here. */
  public static void reportEmpty(QueueConsumer<?, ?> consumer, Object queue) {
    try {
      GatedConsumer gated = GatedConsumers.find(consumer);
      if (gated != null && gated.defersEmptyAnswer()) {
        return;
      }
    } catch (Throwable fault) {
      LOG.fault("answering a drain", fault);
    }
    consumer.noMessagesAvailable();
  }

  public static void closing(QueueConsumer<?, ?> consumer) {
    try {
      GatedConsumer gated = GatedConsumers.find(consumer);
      if (gated != null) {
        gated.close();
      }
    } catch (Throwable fault) {
      LOG.fault("forgetting a consumer", fault);
    }
  }
}
