package sluice.agent.artemis.adapter.order;

import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.jspecify.annotations.Nullable;
import sluice.spi.order.SortKey;

/**
 * The messages of a bridge's queue that the far broker may have stored without confirming it. They
 * must cross again before any others. The far broker recognizes a repeat only while its id is among
 * the last {@code id-cache-size} of that address, so one that many others overtook would be
 * delivered twice. Guarded by the queue's monitor.
 */
final class UnconfirmedMessages {
  /**
   * After a restart it is not known which messages were on their way. They were the first of their
   * levels, and at most a bridge's default {@code producer-window-size}.
   */
  private static final int BYTES_OF_EACH_LEVEL = 1 << 20;

  /** Weak, since a message refers to its queue, which is the weak key of all this. */
  private final Deque<WeakReference<MessageReference>> messages = new ArrayDeque<>();

  private final long[] reloadedBytes = new long[SortKey.LEVELS];
  private boolean leftOutAGroup;

  /** Notes a message that a failed bridge has given back. It gives back the last one first. */
  void cameBack(MessageReference reference) {
    messages.addFirst(new WeakReference<>(reference));
  }

  /** Notes a message from before the broker's start. Call in their order of arrival. */
  void reloaded(MessageReference reference, SortKey sortKey) {
    boolean isGrouped = sortKey.group != null;
    if (reloadedBytes[sortKey.level] >= BYTES_OF_EACH_LEVEL || (isGrouped && leftOutAGroup)) {
      leftOutAGroup |= isGrouped; // A later message of that group must not pass this one.
    } else {
      reloadedBytes[sortKey.level] += reference.getMessage().getEncodeSize();
      messages.addLast(new WeakReference<>(reference));
    }
  }

  /** The first that still waits, if any. */
  @Nullable MessageReference first() {
    for (WeakReference<MessageReference> first; (first = messages.peekFirst()) != null; ) {
      MessageReference reference = first.get();
      if (reference != null && PriorityLists.isWaiting(reference)) {
        return reference;
      }
      messages.removeFirst();
    }
    return null;
  }

  /** Leaves the first to its usual turn. */
  void skipFirst() {
    messages.pollFirst();
  }
}
