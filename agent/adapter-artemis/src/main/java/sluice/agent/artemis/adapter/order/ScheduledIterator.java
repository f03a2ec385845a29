package sluice.agent.artemis.adapter.order;

import static java.util.Objects.requireNonNull;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.util.NoSuchElementException;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.utils.collections.LinkedListIterator;
import org.jspecify.annotations.Nullable;
import sluice.spi.order.QueueScheduler;

/**
 * Takes the place of one consumer's iterator over a queue, and gives the messages in the
 * scheduler's order. A message that the broker neither removes nor repeats was passed over. Used
 * under the queue's monitor.
 */
final class ScheduledIterator implements LinkedListIterator<MessageReference> {
  private final QueueImpl queue;
  private final SortedQueue sorted;
  private final QueueSchedule schedule;
  private final QueueScheduler.Selection<QueueSchedule.Handle> selection;

  /** The broker's own iterator, after a fault and until the queue is sorted again. */
  private @Nullable LinkedListIterator<MessageReference> fallback;

  private @Nullable MessageReference upcoming;
  private @Nullable MessageReference offered;
  private boolean hasPassedSome;
  private boolean hasMoreToSchedule;

  ScheduledIterator(QueueImpl queue, SortedQueue sorted, QueueSchedule schedule) {
    this.queue = queue;
    this.sorted = sorted;
    this.schedule = schedule;
    selection = schedule.scheduler.newSelection();
  }

  @Override
  public boolean hasNext() {
    if (fallback == null && upcoming == null) {
      try {
        synchronized (sorted) {
          upcoming = choose();
        }
        if (hasMoreToSchedule) {
          // Old releases take the page reader's monitor here, which comes before the sorted
          // queue's.
          queue.deliverAsync();
        }
      } catch (RuntimeException | Error fault) {
        fallback = PriorityLists.of(queue).iterator();
        sorted.sortAgainLater(queue);
        LOG.fault("scheduling a queue", fault);
      }
    }
    return fallback != null ? fallback.hasNext() : upcoming != null;
  }

  @Override
  public MessageReference next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    offered = fallback != null ? fallback.next() : upcoming;
    upcoming = null;
    return requireNonNull(offered);
  }

  @Override
  public void repeat() {
    offered = null;
    if (fallback != null) {
      fallback.repeat();
    }
  }

  /** The entry goes when the broker reports the removal. */
  @Override
  public void remove() {
    MessageReference taken = requireNonNull(offered);
    offered = null;
    if (fallback != null) {
      fallback.remove();
    } else if (PriorityLists.isWaiting(taken)) {
      PriorityLists.unlink(queue, QueueSchedule.LEVEL, taken);
    }
  }

  /** Part of the interface in newer versions. */
  public Object removeLastElement() {
    MessageReference taken = requireNonNull(offered);
    remove();
    return taken;
  }

  @Override
  public void close() {
    selection.reset();
    if (fallback != null) {
      fallback.close();
    }
  }

  private @Nullable MessageReference choose() {
    if (offered != null) {
      offered = null;
      hasPassedSome = true;
      selection.passOver();
    }
    int added = schedule.scheduleMore(queue, false);
    MessageReference best = best();
    if (best == null && added == 0 && hasPassedSome) {
      added = schedule.scheduleMore(queue, true);
      best = best();
    }
    if (added < 0) {
      sorted.sortAgainLater(queue);
    }
    hasMoreToSchedule = best == null && added > 0;
    return best;
  }

  private @Nullable MessageReference best() {
    for (QueueScheduler.Entry<QueueSchedule.Handle> best; (best = selection.next()) != null; ) {
      QueueSchedule.Handle handle = requireNonNull(best.message());
      MessageReference reference = handle.get();
      if (reference != null && PriorityLists.isWaiting(reference)) {
        return reference;
      }
      schedule.remove(handle.id);
    }
    return null;
  }
}
