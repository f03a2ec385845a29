package sluice.agent.artemis.adapter.dispatch;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.WireSize;

/**
 * Temporary flow-control credit that lets a CORE consumer receive the rest of a large message.
 *
 * <p>A CORE client orders its buffer by JMSPriority. So it can wait for the body of a large message
 * while earlier messages of lower priority, which sorting put first, use up the credit that the
 * body needs. That much is lent until the large message ends. This object's monitor is innermost.
 */
final class CreditLoan {
  /** Enough for eight times the usual window. */
  private static final long MOST_BYTES = 4 << 20;

  private volatile int lowestSent = Integer.MAX_VALUE;
  private volatile boolean buffers = true;
  private @Nullable AtomicInteger credits;
  private int lent;

  void sent(int priority) {
    if (priority < lowestSent) {
      lowestSent = priority;
    }
  }

  /**
   * Notes a grant of credit. Only a client without a window gives one credit or none. It holds no
   * earlier message, and its resets would wipe out a loan or a debt.
   */
  void received(int credits) {
    if (credits == 0 || credits == 1) {
      buffers = false;
    }
  }

  /**
   * Lends credit, if need be, to a consumer that has run out in the middle of the given message.
   */
  void offer(ServerConsumerImpl consumer, MessageReference large, AtomicInteger balance)
      throws IllegalAccessException {
    int priority = large.getMessage().getPriority();
    if (buffers && lowestSent < priority) {
      raiseTo((int) Math.min(keptBelow(priority, consumer), MOST_BYTES), balance);
    }
  }

  synchronized void reclaim() {
    if (credits != null) {
      credits.addAndGet(-lent);
      lent = 0;
    }
  }

  private static long keptBelow(int priority, ServerConsumerImpl consumer)
      throws IllegalAccessException {
    return !BrokerInternals.listsDeliveries(consumer)
        ? MOST_BYTES
        : consumer.getDeliveringMessages().stream()
            .map(MessageReference::getMessage)
            .filter(earlier -> earlier.getPriority() < priority)
            .mapToLong(WireSize.CORE::of)
            .sum();
  }

  private synchronized void raiseTo(int bytes, AtomicInteger balance) {
    if (bytes > lent) {
      credits = balance;
      balance.addAndGet(bytes - lent);
      lent = bytes;
    }
  }
}
