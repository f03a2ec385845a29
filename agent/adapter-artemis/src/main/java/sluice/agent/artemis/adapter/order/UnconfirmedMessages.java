package sluice.agent.artemis.adapter.order;

import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.jspecify.annotations.Nullable;
import sluice.spi.order.SortKey;

/**
 * The messages of a bridge's queue that the far broker may have stored without confirming it. They
 * must cross again before any others. The far broker recognizes a repeat only while its id is among
 * the last {@code id-cache-size} of that address, so one that many others overtook would be
 * delivered twice. Guarded by the queue's monitor.
 *
 * <p>After a restart it is not known which messages were on their way. They were among the first of
 * their level, or of their tenant, so those are taken for unconfirmed.
 */
final class UnconfirmedMessages {
  /** A bridge's default {@code producer-window-size}. */
  private static final int BYTES_OF_A_LEVEL = 1 << 20;

  /** Past that, each tenant still adds this much, until the level has four times as much. */
  private static final int BYTES_OF_A_TENANT = 1 << 17;

  private static final int MOST_TENANTS = 1024;

  /** A place in the list. Weak, since a message refers to its queue, the weak key of all this. */
  static final class Node extends WeakReference<MessageReference> {
    private final boolean wasSent;
    private @Nullable Node next;

    private Node(@Nullable MessageReference reference, boolean wasSent) {
      super(reference);
      this.wasSent = wasSent;
    }
  }

  /** Stands before the first message. */
  final Node head = new Node(null, false);

  private Node last = head;
  private final long[] bytesByLevel = new long[SortKey.LEVELS];
  private final Map<String, Long> bytesByTenant = new HashMap<>(0);
  private boolean leftOutAGroup;

  /** Notes a message that a failed bridge has given back. It gives back the last one first. */
  void cameBack(MessageReference reference) {
    Node node = new Node(reference, true);
    node.next = head.next;
    head.next = node;
    last = last == head ? node : last;
  }

  /** Notes a message from before the broker's start. Call in their order of arrival. */
  void reloaded(MessageReference reference, SortKey sortKey) {
    boolean isGrouped = sortKey.group != null;
    // One that a pause or a limit holds would hold up the whole bridge.
    if (sortKey.mayBeHeld()
        || (isGrouped && leftOutAGroup)
        || !isAmongTheFirst(reference, sortKey)) {
      leftOutAGroup |= isGrouped; // A later message of that group must not pass this one.
      return;
    }
    Node node = new Node(reference, false);
    last.next = node;
    last = node;
  }

  /** The next one behind that place that still waits, if any. */
  @Nullable Node after(Node place) {
    for (Node next = place.next; next != null; next = next.next) {
      MessageReference reference = next.get();
      if (reference != null && PriorityLists.isWaiting(reference)) {
        return next;
      }
      next.clear(); // It has gone, also if it should come back.
      if (next == last) {
        break; // Later ones are added behind it.
      }
      place.next = next.next;
    }
    return null;
  }

  /** Whether it is next, and has certainly been sent before. */
  boolean isSentAgain(MessageReference reference) {
    Node first = head.next;
    return first != null && first.wasSent && first.get() == reference;
  }

  private boolean isAmongTheFirst(MessageReference reference, SortKey sortKey) {
    long ofLevel = bytesByLevel[sortKey.level];
    if (ofLevel >= 4L * BYTES_OF_A_LEVEL) {
      return false;
    }
    String tenant = sortKey.level + " " + sortKey.tenant;
    boolean isCounted = bytesByTenant.size() < MOST_TENANTS || bytesByTenant.containsKey(tenant);
    if (ofLevel >= BYTES_OF_A_LEVEL
        && (!isCounted || bytesByTenant.getOrDefault(tenant, 0L) >= BYTES_OF_A_TENANT)) {
      return false;
    }
    long bytes = reference.getMessage().getEncodeSize();
    bytesByLevel[sortKey.level] += bytes;
    if (isCounted) {
      bytesByTenant.merge(tenant, bytes, Long::sum);
    }
    return true;
  }
}
