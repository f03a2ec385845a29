package sluice.agent.artemis.adapter.order;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.utils.collections.LinkedListImpl;
import org.apache.activemq.artemis.utils.collections.LinkedListIterator;
import org.apache.activemq.artemis.utils.collections.PriorityLinkedList;
import org.apache.activemq.artemis.utils.collections.PriorityLinkedListImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.ReleaseTraits;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.order.SortKey;

/**
 * Gives access to an Artemis queue's messages in memory: ten linked lists, one for each priority
 * level. Used under the queue's monitor.
 */
final class PriorityLists {
  private static final Field OF_QUEUE = RequiredMembers.field(QueueImpl.class, "messageReferences");
  private static final Field UNLISTED =
      RequiredMembers.field(QueueImpl.class, "intermediateMessageReferences");
  private static final Method LIST_SOME = RequiredMembers.method(QueueImpl.class, "doInternalPoll");
  private static final Field LISTS = RequiredMembers.field(PriorityLinkedListImpl.class, "levels");
  private static final Field PREVIOUS = RequiredMembers.field(LinkedListImpl.Node.class, "prev");
  private static final Field NEXT = RequiredMembers.field(LinkedListImpl.Node.class, "next");
  private static final Method ADD_AFTER = RequiredMembers.method(LinkedListImpl.class, "addAfter");
  private static final Method REMOVE_AFTER =
      RequiredMembers.method(LinkedListImpl.class, "removeAfter");
  private static final Method COUNT =
      RequiredMembers.method(PriorityLinkedListImpl.class, "exclusiveIncrementSize");

  private static final Field HIGHEST_LEVEL =
      RequiredMembers.field(PriorityLinkedListImpl.class, "highestPriority");
  private static final Field LAST_LEVEL =
      RequiredMembers.field(PriorityLinkedListImpl.class, "lastPriority");

  private static final @Nullable Field INDEX =
      RequiredMembers.fieldOrNull(LinkedListImpl.class, "nodeStore");
  private static final @Nullable Method ADD_TO_INDEX =
      ReleaseTraits.MISINDEXES_INSERTIONS
          ? RequiredMembers.methodOrNull(LinkedListImpl.class, "itemAdded")
          : null;
  private static final @Nullable Field ARRIVALS =
      RequiredMembers.fieldOrNull(QueueImpl.class, "queueSequence");
  private static final @Nullable Method SET_ARRIVAL =
      RequiredMembers.methodOrNull(MessageReference.class, "setSequence");

  private static final @Nullable Method GET_ARRIVAL =
      RequiredMembers.methodOrNull(MessageReference.class, "getSequence");

  private PriorityLists() {}

  /** How many messages were added to the queue but are not in its lists yet. Any thread may ask. */
  static int unlisted(QueueImpl queue) {
    return ((Collection<?>) RequiredMembers.read(UNLISTED, queue)).size();
  }

  /** Puts all that has been added to the queue into its lists. */
  static void listArrivals(QueueImpl queue) {
    for (int left = unlisted(queue); left > 0; left -= QueueImpl.MAX_DELIVERIES_IN_LOOP) {
      RequiredMembers.call(LIST_SOME, queue);
    }
  }

  /**
   * Consumers look at the higher levels again only if a message goes to another level than the one
   * before did. This makes the next one count as such.
   */
  static void announceNext(PriorityLinkedList<?> lists) {
    RequiredMembers.write(LAST_LEVEL, lists, -1);
  }

  /**
   * Gives the message the newest arrival number. Newer versions put a returned message back in the
   * order of that number.
   */
  static void renumber(QueueImpl queue, MessageReference reference) {
    if (ARRIVALS != null && SET_ARRIVAL != null) {
      RequiredMembers.call(
          SET_ARRIVAL,
          reference,
          ((AtomicLong) RequiredMembers.read(ARRIVALS, queue)).incrementAndGet());
    }
  }

  @SuppressWarnings("unchecked")
  static PriorityLinkedList<MessageReference> of(QueueImpl queue) {
    return (PriorityLinkedList<MessageReference>) RequiredMembers.read(OF_QUEUE, queue);
  }

  /**
   * Makes consumers start from the highest level. When a level runs empty, 2.31 forgets that those
   * below it hold anything, and consumers then start from too low a level.
   */
  static void lookFromTheTop(QueueImpl queue) {
    RequiredMembers.write(HIGHEST_LEVEL, of(queue), SortKey.HIGHEST_LEVEL);
  }

  /** True of a mirror's target that was indexed before an attach; see {@link MirrorHooks}. */
  static boolean shareIndex(QueueImpl queue) {
    if (INDEX == null) {
      return false;
    }
    Object first = RequiredMembers.readOrNull(INDEX, at(queue, 0));
    return first != null && first == RequiredMembers.readOrNull(INDEX, at(queue, 1));
  }

  static boolean numbersArrivals() {
    return ARRIVALS != null;
  }

  /** A reference is its own list node, and has a predecessor exactly while it waits. */
  static boolean isWaiting(MessageReference reference) {
    return RequiredMembers.readOrNull(PREVIOUS, reference) != null;
  }

  /** The message behind one that waits at that level, or with null the level's first. */
  static @Nullable MessageReference after(
      QueueImpl queue, @Nullable MessageReference before, int level) {
    if (before != null) {
      return (MessageReference) RequiredMembers.readOrNull(NEXT, before);
    }
    try (LinkedListIterator<MessageReference> each = at(queue, level).iterator()) {
      return each.hasNext() ? each.next() : null;
    }
  }

  /** The level at which a message waits. The time grows with its distance from the head. */
  static int levelOf(QueueImpl queue, MessageReference waiting) {
    Object first = waiting;
    while (RequiredMembers.read(PREVIOUS, first) instanceof MessageReference) {
      first = RequiredMembers.read(PREVIOUS, first);
    }
    int level = SortKey.HIGHEST_LEVEL;
    while (after(queue, null, level) != first) {
      level--;
    }
    return level;
  }

  /** A number that rises in the order of arrival; on older versions, only within one producer. */
  static long arrivalOf(MessageReference reference) {
    return GET_ARRIVAL == null
        ? reference.getMessageID()
        : ((Number) requireNonNull(RequiredMembers.call(GET_ARRIVAL, reference))).longValue();
  }

  /** Puts a message behind one that waits at the same level, or with null at that level's head. */
  static void addAfter(
      QueueImpl queue, @Nullable MessageReference before, MessageReference reference, int level) {
    PriorityLinkedList<MessageReference> all = of(queue);
    LinkedListImpl<MessageReference> list = at(queue, level);
    if (list.size() == 0 || (before != null && RequiredMembers.readOrNull(NEXT, before) == null)) {
      all.addTail(reference, level);
      return;
    }
    if (before == null) {
      all.addHead(reference, level);
    } else {
      RequiredMembers.call(ADD_AFTER, list, before, reference);
      RequiredMembers.call(COUNT, all, 1);
      if (ADD_TO_INDEX != null) {
        // Or a mirror's acknowledgement of this message would remove the one before it.
        RequiredMembers.call(ADD_TO_INDEX, list, reference, reference);
      }
    }
    queue.resetAllIterators(); // A consumer may have looked past this place.
  }

  @SuppressWarnings("unchecked")
  static LinkedListImpl<MessageReference> at(QueueImpl queue, int level) {
    return ((LinkedListImpl<MessageReference>[]) RequiredMembers.read(LISTS, of(queue)))[level];
  }

  /**
   * Takes the given ones out of a level, looking no further than it must. Only the list's own count
   * changes.
   */
  static void unlink(QueueImpl queue, int level, Set<MessageReference> leaving) {
    int left = leaving.size();
    try (LinkedListIterator<MessageReference> each = at(queue, level).iterator()) {
      while (left > 0 && each.hasNext()) {
        if (leaving.contains(each.next())) {
          each.remove();
          RequiredMembers.call(COUNT, of(queue), -1);
          left--;
        }
      }
    }
  }

  /** Takes out one message that waits at that level. */
  static void unlink(QueueImpl queue, int level, MessageReference reference) {
    LinkedListImpl<MessageReference> list = at(queue, level);
    synchronized (list) {
      RequiredMembers.call(REMOVE_AFTER, list, RequiredMembers.read(PREVIOUS, reference));
    }
    RequiredMembers.call(COUNT, of(queue), -1);
  }

  static void passOnNumber(MessageReference from, MessageReference to) {
    if (GET_ARRIVAL != null && SET_ARRIVAL != null) {
      RequiredMembers.call(
          SET_ARRIVAL, to, requireNonNull(RequiredMembers.call(GET_ARRIVAL, from)));
    }
  }

  /**
   * The messages of all levels, merged by id. Each level keeps its own order, which differs from
   * that of the ids where transactions overlapped.
   */
  static List<MessageReference> merged(QueueImpl queue) {
    @Nullable MessageReference[] heads = new MessageReference[SortKey.LEVELS];
    for (int level = 0; level < heads.length; level++) {
      heads[level] = after(queue, null, level);
    }
    List<MessageReference> all = new ArrayList<>(of(queue).size());
    while (true) {
      MessageReference oldest = null;
      int from = 0;
      for (int level = 0; level < heads.length; level++) {
        MessageReference head = heads[level];
        if (head != null && (oldest == null || head.getMessageID() < oldest.getMessageID())) {
          oldest = head;
          from = level;
        }
      }
      if (oldest == null) {
        return all;
      }
      all.add(oldest);
      heads[from] = after(queue, oldest, from);
    }
  }

  static List<MessageReference> copyOf(QueueImpl queue) {
    List<MessageReference> all = new ArrayList<>();
    try (LinkedListIterator<MessageReference> each = of(queue).iterator()) {
      each.forEachRemaining(all::add);
    }
    return all;
  }
}
