package sluice.agent.artemis.adapter.order;

import static java.util.Objects.requireNonNull;
import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.filter.Filter;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.SideTable;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;

/**
 * Keeps message groups in order in a queue whose consumers have selectors. Guarded by the queue's
 * monitor.
 *
 * <p>Each consumer has its own place in the queue, and the broker hands a grouped message to the
 * group's owner from any consumer's place. While the owner-to-be is held, another consumer can skip
 * the group's first messages, and later bring the owner one from behind them. That one is refused,
 * and all consumers start over.
 */
public final class SkippedGroups {
  /** Roughly the heap that one note takes if it is the only one of its group. */
  private static final int NOTE_BYTES = 320;

  /** While the owner is held, each try ends the same way. Its wake comes by itself. */
  private static final long HELD_RETRY_MILLIS = 50;

  private static final SideTable<Queue, SkippedGroups> ALL =
      new SideTable<>(gone -> gone.lease.end());

  /** By group and message id, in the order in which they were skipped. */
  private final Map<SimpleString, Map<Long, WeakReference<MessageReference>>> skipped =
      new HashMap<>();

  private final MemoryLease lease = RUNTIME.lease(MemoryUse.SORTING);
  private long notes;
  private boolean startsOver;

  private SkippedGroups() {}

  /** Records that a consumer's selector has rejected the message. */
  public static void note(Queue queue, MessageReference reference) {
    SimpleString group = reference.getMessage().getGroupID();
    // In a non-destructive queue, starting over would deliver messages again.
    if (group != null && !queue.isNonDestructive() && queue.getGroupBuckets() != 0) {
      SkippedGroups known = ALL.get(queue);
      (known != null ? known : ALL.put(queue, null, new SkippedGroups())).add(group, reference);
    }
  }

  /** Forgets a message that no longer waits in the queue. */
  static void removed(Queue queue, MessageReference reference) {
    SkippedGroups groups = ALL.get(queue);
    if (groups != null) {
      synchronized (queue) {
        groups.remove(reference);
      }
    }
  }

  /**
   * Whether a consumer with this selector would get the message before a skipped one of its group.
   */
  public static boolean wouldPass(
      Queue queue, MessageReference reference, @Nullable Filter filter) {
    SkippedGroups groups = ALL.get(queue);
    return groups != null && groups.holdsEarlier(reference, filter);
  }

  /**
   * Makes the queue offer both messages again, after {@link #wouldPass} returned true.
   *
   * @param isHeld whether the gate holds the group's owner
   */
  public static void offerAgain(Queue queue, boolean isHeld) {
    requireNonNull(ALL.get(queue)).startOver(queue, isHeld);
  }

  /** Without room for the note, the message can be passed, as on the stock broker. */
  private void add(SimpleString group, MessageReference reference) {
    long id = reference.getMessageID();
    if (skipped.getOrDefault(group, Collections.emptyMap()).containsKey(id)) {
      return;
    }
    // Only the first note of a group may use the memory that is kept for small tenants.
    if (lease.take(
        NOTE_BYTES,
        skipped.containsKey(group) ? MemoryLease.Claim.BULK : MemoryLease.Claim.SPARSE)) {
      notes++;
      skipped
          .computeIfAbsent(group, name -> new LinkedHashMap<>())
          .put(id, new WeakReference<>(reference));
    }
  }

  private void remove(MessageReference reference) {
    SimpleString group = skipped.isEmpty() ? null : reference.getMessage().getGroupID();
    Map<Long, WeakReference<MessageReference>> own = skipped.get(group);
    if (own != null && own.remove(reference.getMessageID()) != null) {
      release(1);
      if (own.isEmpty()) {
        skipped.remove(group);
      }
    }
  }

  private void release(long count) {
    notes -= count;
    lease.give(count * NOTE_BYTES);
  }

  /**
   * Whether a skipped message of the same group must go first. Forgets earlier ones that have gone,
   * or that this one may pass by selector or priority.
   */
  private boolean holdsEarlier(MessageReference reference, @Nullable Filter filter) {
    Message message = reference.getMessage();
    Iterator<Map.Entry<Long, WeakReference<MessageReference>>> own =
        skipped.getOrDefault(message.getGroupID(), Collections.emptyMap()).entrySet().iterator();
    while (own.hasNext()) {
      Map.Entry<Long, WeakReference<MessageReference>> next = own.next();
      if (next.getKey() == reference.getMessageID()) {
        return false;
      }
      if (next.getKey() > reference.getMessageID()) {
        continue;
      }
      MessageReference earlier = next.getValue().get();
      if (earlier != null
          && waits(earlier)
          && earlier.getMessage().getPriority() >= message.getPriority()
          && (filter == null || filter.match(earlier.getMessage()))) {
        return true;
      }
      own.remove();
      release(1);
    }
    skipped.remove(message.getGroupID(), Collections.emptyMap());
    return false;
  }

  private static boolean waits(@Nullable MessageReference reference) {
    return reference != null && PriorityLists.isWaiting(reference);
  }

  /**
   * Sends all consumers back to the head of the queue. That is done on its executor, since the
   * broker is using one of the iterators at this point.
   */
  private void startOver(Queue queue, boolean isHeld) {
    if (startsOver) {
      return;
    }
    queue
        .getExecutor()
        .execute(
            () -> {
              synchronized (queue) {
                startsOver = false;
                skipped.clear();
                release(notes);
                queue.resetAllIterators();
              }
              if (isHeld) {
                AGENT.after(HELD_RETRY_MILLIS, queue::deliverAsync);
              } else {
                queue.deliverAsync();
              }
            });
    startsOver = true;
  }
}
