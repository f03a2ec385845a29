package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.cursors.PendingList;
import org.apache.activemq.command.MessageId;
import org.jspecify.annotations.Nullable;
import sluice.spi.order.QueueScheduler;

/**
 * Takes the place of the iterator with which a queue offers its paged-in messages to its consumers,
 * and gives them in the scheduler's order. A message that the broker does not remove was passed
 * over. Used under the queue's dispatch lock.
 */
final class ScheduledPass implements Iterator<MessageReference> {
  /**
   * Behind so many messages that nobody takes, no more are paged in: in one sub-queue, in all, and
   * in all while memory is short. {@link SortedCursor} still pages in the oldest, as the broker
   * does.
   */
  private static final int MOST_PASSED_IN_SUB_QUEUE = 400;

  private static final int MOST_PASSED = 2000;
  private static final int MOST_PASSED_WHILE_TIGHT = 8;

  /** How long a message may be on its way to the broker's list, and the time between audits. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final SortedCursor cursor;
  private final QueueSchedule schedule;
  private final QueueScheduler.Selection<SortedEntry> selection;
  private final PendingList list;

  /** The broker's own iterator, after a fault. */
  private @Nullable Iterator<MessageReference> fallback;

  private @Nullable MessageReference upcoming;
  private @Nullable MessageReference offered;

  /**
   * For each sub-queue, how many of its new messages are paged in and were not offered yet. Null
   * until it is needed.
   */
  private @Nullable Map<Object, Integer> notOffered;

  private final Set<MessageId> passedOver = new HashSet<>();

  ScheduledPass(SortedCursor cursor, QueueSchedule schedule, PendingList list) {
    this.cursor = cursor;
    this.schedule = schedule;
    this.list = list;
    selection = schedule.newPass();
  }

  @Override
  public boolean hasNext() {
    if (fallback == null && upcoming == null) {
      try {
        upcoming = choose();
      } catch (RuntimeException | Error fault) {
        fallback = list.iterator();
        schedule.fail(fault);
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
  public void remove() {
    MessageReference taken = requireNonNull(offered);
    offered = null;
    schedule.ranDry = false;
    if (fallback != null) {
      fallback.remove();
    } else {
      list.remove(taken);
    }
    try {
      Optional.ofNullable(cursor.buffer.entryOf(taken)).ifPresent(schedule::remove);
    } catch (RuntimeException | Error fault) {
      schedule.fail(fault);
    }
  }

  private @Nullable MessageReference choose() {
    if (offered != null) {
      passedOver.add(offered.getMessageId());
      offered = null;
      selection.passOver();
    }
    for (QueueScheduler.Entry<SortedEntry> best; (best = selection.next()) != null; ) {
      SortedEntry entry = best.message();
      MessageReference node = entry == null ? null : list.get(entry.id);
      if (node != null) {
        requireNonNull(entry).missedSinceNanos = SortedEntry.NOT_MISSED;
        if (notOffered != null && entry.failures < 0) {
          notOffered.merge(best.standing(), -1, Integer::sum);
        }
        return node;
      }
      if (entry != null && (entry.waits ? awaitsPageIn(entry, best) : isOnItsWay(entry))) {
        return null;
      }
    }
    if (!schedule.ranDry) {
      schedule.ranDry = true;
      cursor.wakeIfBacklogRemains();
    }
    audit();
    return null;
  }

  /** Asks for a page-in if there is room for one. True if the pass should wait for it. */
  private boolean awaitsPageIn(SortedEntry entry, QueueScheduler.Entry<?> scheduled) {
    int passedHere = selection.passedInSubQueue();
    boolean hasRoom =
        passedHere < MOST_PASSED_IN_SUB_QUEUE
            && (passedOver.size() < (cursor.isMemoryTight() ? MOST_PASSED_WHILE_TIGHT : MOST_PASSED)
                || hidesPagedIn(scheduled));
    if (hasRoom && schedule.wanted.add(entry)) {
      schedule.wake();
    } else if (hasRoom) {
      schedule.wakeSoon();
    }
    if (hasRoom && passedHere == 0) {
      return true;
    }
    selection.passOverSubQueue();
    return false;
  }

  /**
   * Whether a later message of the entry's sub-queue is paged in, and cannot be offered before it.
   * The cursor pages in the oldest by their time of sending, which for a transaction is not their
   * order here. It pages in no more while those stay, so the entry itself must come in.
   */
  private boolean hidesPagedIn(QueueScheduler.Entry<?> scheduled) {
    if (notOffered == null) {
      notOffered = new HashMap<>();
      for (MessageReference node : list.values()) {
        SortedEntry entry =
            passedOver.contains(node.getMessageId()) ? null : cursor.buffer.entryOf(node);
        QueueScheduler.Entry<?> paged =
            entry == null || entry.failures >= 0 ? null : entry.scheduled;
        if (paged != null) {
          notOffered.merge(paged.standing(), 1, Integer::sum);
        }
      }
    }
    return notOffered.getOrDefault(scheduled.standing(), 0) > 0;
  }

  /**
   * Whether a message that has left the cursor can still be expected in the broker's list. If not,
   * it is forgotten.
   */
  private boolean isOnItsWay(SortedEntry entry) {
    long now = System.nanoTime();
    if (entry.missedSinceNanos == SortedEntry.NOT_MISSED) {
      entry.missedSinceNanos = now;
    }
    if (now - entry.missedSinceNanos < PATIENCE_NANOS) {
      schedule.wakeSoon();
      return true;
    }
    schedule.remove(entry);
    return false;
  }

  /** Adds any listed message that the scheduler lacks, which would otherwise never be offered. */
  private void audit() {
    long now = System.nanoTime();
    if (list.isEmpty()) {
      return;
    }
    if (now - schedule.auditedNanos < PATIENCE_NANOS) {
      schedule.auditLater();
      return;
    }
    schedule.auditedNanos = now;
    for (MessageReference node : new ArrayList<>(list.values())) {
      SortedEntry entry = cursor.buffer.entryOf(node);
      if (node.isDropped()) {
        list.remove(node); // The broker leaves an expired message for a dispatch to remove.
      } else if (entry == null || entry.scheduled == null) {
        cursor.buffer.cameBack(node);
        schedule.wakeSoon();
      }
    }
  }
}
