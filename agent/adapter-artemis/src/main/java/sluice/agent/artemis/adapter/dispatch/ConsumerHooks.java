package sluice.agent.artemis.adapter.dispatch;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.util.Deque;
import java.util.Iterator;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/** Hooks that report when a consumer starts, acknowledges, finds its buffer empty and closes. */
public final class ConsumerHooks {
  private ConsumerHooks() {}

  /** Sets a consumer up when it first asks, so that its first message does not pay for that. */
  public static void ready(ServerConsumerImpl consumer) {
    try {
      if (!consumer.isClosed()) {
        GatedConsumers.toAsk(consumer);
      }
    } catch (Throwable fault) {
      LOG.fault("noting a consumer", fault);
    }
  }

  /**
   * Every protocol's acknowledgement is counted here, once the message has left the consumer's
   * list.
   */
  public static void acknowledged(Object metrics, int bytes, @Nullable Transaction transaction) {
    try {
      GatedConsumer gated = GatedConsumers.findByMetrics(metrics);
      if (gated != null) {
        gated.acknowledged();
      }
    } catch (Throwable fault) {
      LOG.fault("a consumer's window", fault);
    }
  }

  /**
   * Before 2.28 nothing counts acknowledgements, so each removal from the consumer's list counts.
   */
  public static @Nullable Object takeFirst(Deque<?> delivering, ServerConsumerImpl consumer) {
    Object first = delivering.poll();
    if (first != null) {
      taken(consumer);
    }
    return first;
  }

  /** As {@link #takeFirst}, for a message anywhere in the list. */
  public static void take(Iterator<?> delivering, ServerConsumerImpl consumer) {
    delivering.remove();
    taken(consumer);
  }

  private static void taken(ServerConsumerImpl consumer) {
    try {
      GatedConsumer gated = GatedConsumers.find(consumer);
      if (gated != null) {
        gated.acknowledged();
      }
    } catch (Throwable fault) {
      LOG.fault("a consumer's window", fault);
    }
  }

  /** A client forces delivery when a receive has found its buffer empty. */
  public static void forcing(ServerConsumerImpl consumer, long sequence, Runnable answer) {
    try {
      GatedConsumer gated = GatedConsumers.find(consumer);
      if (gated != null) {
        gated.pulling();
      }
    } catch (Throwable fault) {
      LOG.fault("a consumer's window", fault);
    }
  }

  public static void closing(ServerConsumerImpl consumer) {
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
