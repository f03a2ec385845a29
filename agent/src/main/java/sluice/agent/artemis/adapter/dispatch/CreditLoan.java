package sluice.agent.artemis.adapter.dispatch;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.runtime.SideTable;

/**
 * A CORE client orders its buffer by JMSPriority. So it can wait for the body of a large message
 * while earlier ones, which sorting put first, keep the credit for it. That much is lent until the
 * last chunk. Guarded by the consumer's lock.
 */
final class CreditLoan {
  /** Enough for eight times the usual window. */
  private static final long MOST_BYTES = 4 << 20;

  private static final SideTable<ServerConsumerImpl, CreditLoan> ALL = new SideTable<>();

  private @Nullable AtomicInteger credits;
  private int lent;

  private CreditLoan() {}

  /** For a consumer that is out of credit within the given message. */
  static void offer(ServerConsumerImpl consumer, MessageReference large, AtomicInteger credits) {
    CreditLoan loan = ALL.put(consumer, null, new CreditLoan());
    int priority = large.getMessage().getPriority();
    long kept =
        consumer.getDeliveringMessages().stream()
            .map(MessageReference::getMessage)
            .filter(earlier -> earlier.getPriority() < priority)
            .mapToLong(WireSize.CORE::of)
            .sum();
    int more = (int) Math.min(kept, MOST_BYTES) - loan.lent;
    if (more > 0) {
      loan.credits = credits;
      loan.lent += more;
      credits.addAndGet(more);
    }
  }

  /** The loan for a message that was given up stands until the next one's last chunk. */
  static void callIn(ServerConsumerImpl consumer) {
    CreditLoan loan = ALL.get(consumer);
    if (loan != null && loan.credits != null) {
      loan.credits.addAndGet(-loan.lent);
      loan.lent = 0;
    }
  }
}
