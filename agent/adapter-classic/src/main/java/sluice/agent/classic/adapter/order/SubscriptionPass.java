package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import sluice.spi.order.QueueScheduler;

/**
 * Gives a scheduled subscription's messages in the scheduler's order, for one run of the broker's
 * dispatch loop. Used under the subscription's lock and its cursor's.
 */
final class SubscriptionPass {
  private final SortedBuffer buffer;
  private final QueueScheduler.Selection<SortedEntry> selection;
  private @Nullable SortedEntry offered;

  SubscriptionPass(SortedBuffer buffer) {
    this.buffer = buffer;
    selection = buffer.schedule.newPass();
  }

  /**
   * The best entry that may go, with its body. If there is none but some wait, a wake will follow.
   *
   * @param mayLoad whether there is memory to read a body from the store
   */
  @Nullable SortedEntry next(boolean mayLoad) {
    if (offered != null && offered.waits) {
      selection.passOver(); // The broker skips a message of a prepared transaction.
    }
    offered = null;
    for (QueueScheduler.Entry<SortedEntry> best; (best = selection.next()) != null; ) {
      SortedEntry entry = requireNonNull(best.message());
      if (entry.node == null && !mayLoad) {
        buffer.schedule.wakeSoon();
        return null;
      }
      if (entry.load() != null) {
        offered = entry;
        return entry;
      }
      buffer.discard(entry);
    }
    return null;
  }
}
