package sluice.agent.artemis.adapter.dispatch;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.Internals;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.runtime.SideTable;

/**
 * A CORE client orders its buffer by JMSPriority. So it can wait for the body of a large message
 * while earlier ones, which sorting put first, keep the credit for it. That much is lent until the
 * last chunk. Its monitor is innermost.
 */
final class CreditLoan {
  /** Enough for eight times the usual window. */
  private static final long MOST_BYTES = 4 << 20;

  private static final SideTable<ServerConsumerImpl, CreditLoan> ALL = new SideTable<>();

  private @Nullable AtomicInteger credits;
  private int lent;

  private CreditLoan() {}

  /** For a consumer that is out of credit within the given message. */
  static void offer(ServerConsumerImpl consumer, MessageReference large, AtomicInteger credits)
      throws IllegalAccessException {
    int priority = large.getMessage().getPriority();
    if (priority > 0) {
      of(consumer).raiseTo((int) Math.min(keptBelow(priority, consumer), MOST_BYTES), credits);
    }
  }

  /** The loan for a message that was given up stands until the next one's last chunk. */
  static void callIn(ServerConsumerImpl consumer) {
    CreditLoan loan = ALL.get(consumer);
    if (loan != null) {
      loan.callIn();
    }
  }

  static CreditLoan of(ServerConsumerImpl consumer) {
    CreditLoan known = ALL.get(consumer);
    return known != null ? known : ALL.put(consumer, null, new CreditLoan());
  }

  /** A balance that is set anew no longer holds the loan. */
  synchronized void reset(AtomicInteger balance, int value) {
    lent = 0;
    balance.set(value);
  }

  private static long keptBelow(int priority, ServerConsumerImpl consumer)
      throws IllegalAccessException {
    return !Internals.listsDeliveries(consumer)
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

  private synchronized void callIn() {
    if (credits != null) {
      credits.addAndGet(-lent);
      lent = 0;
    }
  }
}
