package sluice.agent.artemis.adapter.order;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.utils.collections.LinkedListIterator;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.AddressResolver;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropController;
import sluice.spi.drop.DropScan;
import sluice.spi.order.SortKey;

/**
 * Scans the messages that an Artemis queue has in memory, and removes from its lists those that the
 * drop rules select.
 */
public final class QueueDropScan {
  private static final Method REMOVED = RequiredMembers.method(QueueImpl.class, "refRemoved");

  private QueueDropScan() {}

  /**
   * Returns the messages to drop, which the queue then counts as being delivered. Asks the broker
   * to read more from the pages if the scan saw too few.
   */
  public static List<Drop<QueuedMessage>> selectDrops(
      QueueImpl queue,
      DropController controller,
      AddressResolver addresses,
      PageBookmarks bookmarks) {
    List<Drop<QueuedMessage>> drops;
    boolean needsPages;

    synchronized (queue) {
      UnscannedQueue rest = new UnscannedQueue(queue, addresses, bookmarks);
      SortedQueue sorted = SortedQueue.find(queue);
      int usedLevels = 0;
      for (int level = 0; level <= SortKey.HIGHEST_LEVEL; level++) {
        usedLevels += PriorityLists.at(queue, level).size() > 0 ? 1 : 0;
      }
      DropScan<QueuedMessage> scan =
          controller.dropScan(
              usedLevels <= 1 && (sorted == null || !sorted.wasActive()),
              queue.getConsumerCount() > 0);
      Map<Integer, List<MessageReference>> seen = new HashMap<>();
      for (int level = SortKey.HIGHEST_LEVEL; level >= 0; level--) {
        try (LinkedListIterator<MessageReference> each =
            PriorityLists.at(queue, level).iterator()) {
          while (scan.wantsMore() && each.hasNext()) {
            MessageReference reference = each.next();
            seen.computeIfAbsent(level, key -> new ArrayList<>()).add(reference);
            scan.add(
                new QueuedMessage(
                    reference,
                    reference.getMessage(),
                    addresses,
                    Arrays.asList(level, sorted == null ? null : sorted.standingOf(reference))));
          }
        }
      }
      // In this order, an acknowledgement in between makes the backlog look smaller, never larger.
      int delivering = queue.getDeliveringCount();
      long unseen =
          queue.getMessageCount()
              - delivering
              - queue.getScheduledCount()
              - seen.values().stream().mapToInt(List::size).sum();
      needsPages = unseen > 0 && scan.wantsMore();
      try {
        drops = scan.finish(unseen, delivering > 0, rest);
      } catch (RuntimeException | Error fault) {
        // The broker's reader would pass these by.
        rest.takenFromPages.forEach(reference -> queue.addTail(reference, false));
        throw fault;
      }
      if (!drops.isEmpty()) {
        remove(queue, sorted, seen, rest, drops);
      }
    }
    if (needsPages) {
      queue.forceDelivery();
    }
    return drops;
  }

  /**
   * Returns to the queue the messages that could not be dropped. A replaced one goes first, so that
   * it stays ahead of its replacement.
   */
  public static void putBack(QueueImpl queue, List<Drop<QueuedMessage>> drops) {
    synchronized (queue) {
      for (int i = drops.size() - 1; i >= 0; i--) {
        MessageReference reference = drops.get(i).message.reference;
        queue.decDelivering(reference);
        if (drops.get(i).cause == Drop.Cause.REPLACE) {
          queue.addHead(reference, false);
        } else {
          queue.addSorted(reference, false);
        }
      }
      queue.resetAllIterators();
    }
  }

  private static void remove(
      QueueImpl queue,
      @Nullable SortedQueue sorted,
      Map<Integer, List<MessageReference>> seen,
      UnscannedQueue rest,
      List<Drop<QueuedMessage>> drops) {
    rest.takenInMemory.forEach(
        (level, references) -> PriorityLists.unlink(queue, level, references));
    IdentityHashMap<MessageReference, MessageReference> replacements = new IdentityHashMap<>();
    Set<MessageReference> unlinked = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Drop<QueuedMessage> drop : drops) {
      unlinked.add(drop.message.reference);
      QueuedMessage replacement = drop.successor();
      if (replacement != null) {
        unlinked.add(replacement.reference);
        replacements.put(drop.message.reference, replacement.reference);
      }
    }
    seen.forEach(
        (level, references) -> {
          Set<MessageReference> here = Collections.newSetFromMap(new IdentityHashMap<>());
          references.stream().filter(unlinked::contains).forEach(here::add);
          PriorityLists.unlink(queue, level, here);
          MessageReference before = null;
          for (MessageReference reference : references) {
            MessageReference replacement = replacements.get(reference);
            if (replacement != null) {
              PriorityLists.addAfter(queue, before, replacement, level);
              before = replacement;
            } else if (!here.contains(reference)) {
              before = reference;
            }
          }
        });
    replacements.forEach(
        (replaced, replacement) -> {
          PriorityLists.passOnNumber(replaced, replacement);
          if (sorted != null) {
            sorted.swap(replaced, replacement);
          }
        });
    for (Drop<QueuedMessage> drop : drops) {
      if (!rest.takenFromPages.contains(drop.message.reference)) {
        RequiredMembers.call(REMOVED, queue, drop.message.reference);
      }
      queue.incDelivering(drop.message.reference);
    }
    if (!replacements.isEmpty()) {
      queue.resetAllIterators();
    }
  }
}
