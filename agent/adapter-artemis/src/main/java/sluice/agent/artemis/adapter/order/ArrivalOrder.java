package sluice.agent.artemis.adapter.order;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.TreeMap;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.jspecify.annotations.Nullable;

/**
 * Keeps later messages behind one that was not paged but has not reached its queue yet.
 *
 * <p>Such a message reaches its queue only after the journal has it. By then a later one may have
 * been paged and read back, or have gone only to non-durable queues, which wait for no write. The
 * later one is kept out of the queue's lists until the earlier one is in. This object's monitor is
 * innermost.
 */
final class ArrivalOrder {
  /** How long to wait for an expected message. One whose write failed never arrives. */
  static final long TIMEOUT_MILLIS = 5000;

  /** What is expected, by its place {@link #at} or {@link #justBefore} a message. */
  private final TreeMap<Long, Long> expectedSinceNanos = new TreeMap<>();

  private final Deque<MessageReference> early = new ArrayDeque<>();

  /** Notes that a message which bypassed paging is being committed, and will arrive soon. */
  synchronized void expect(long messageId) {
    expectedSinceNanos.put(at(messageId), System.nanoTime());
  }

  /** Notes that the journal may still be writing some of what this message's sender sent before. */
  synchronized void expectEarlierThan(long messageId) {
    expectedSinceNanos.put(justBefore(messageId), System.nanoTime());
  }

  synchronized void stopExpectingEarlierThan(long messageId) {
    expectedSinceNanos.remove(justBefore(messageId));
  }

  /** As {@link #stopExpectingEarlierThan}, but does nothing and returns false while any is kept. */
  synchronized boolean stopExpectingIfNoneKept(long messageId) {
    if (early.isEmpty()) {
      stopExpectingEarlierThan(messageId);
    }
    return early.isEmpty();
  }

  synchronized void stopExpecting(long messageId) {
    if (!expectedSinceNanos.isEmpty()) {
      expectedSinceNanos.remove(at(messageId));
    }
  }

  /** Keeps a paged message if it must wait. */
  synchronized boolean keeps(MessageReference paged) {
    return (!early.isEmpty() || isEarly(paged)) && early.add(paged);
  }

  /** Keeps one that was not paged if it must wait, ahead of those that were sent after it. */
  synchronized boolean keepsUnpaged(MessageReference reference) {
    if (!isEarly(reference)) {
      return false;
    }
    Deque<MessageReference> earlier = new ArrayDeque<>();
    while (!early.isEmpty() && early.element().getMessageID() < reference.getMessageID()) {
      earlier.push(early.remove());
    }
    early.push(reference);
    earlier.forEach(early::push);
    return true;
  }

  synchronized boolean keepsAny() {
    return !early.isEmpty();
  }

  /** The next one kept that need not wait any longer, or with {@code any} simply the next. */
  synchronized @Nullable MessageReference release(boolean any) {
    MessageReference first = early.peek();
    return first == null || (!any && isEarly(first)) ? null : early.poll();
  }

  private static long at(long messageId) {
    return 2 * messageId;
  }

  private static long justBefore(long messageId) {
    return at(messageId) - 1;
  }

  private boolean isEarly(MessageReference reference) {
    for (Map.Entry<Long, Long> first;
        (first = expectedSinceNanos.firstEntry()) != null
            && first.getKey() < at(reference.getMessageID());
        expectedSinceNanos.pollFirstEntry()) {
      if (System.nanoTime() - first.getValue() < MILLISECONDS.toNanos(TIMEOUT_MILLIS)) {
        return true;
      }
    }
    return false;
  }
}
