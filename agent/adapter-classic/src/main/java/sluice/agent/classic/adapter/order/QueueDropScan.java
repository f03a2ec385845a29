package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import org.apache.activemq.broker.region.IndirectMessageReference;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.cursors.PendingList;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Bridges;
import sluice.agent.classic.adapter.MessageLocation;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropController;
import sluice.spi.drop.DropScan;
import sluice.spi.drop.UnscannedMessages;

/**
 * Scans a queue from its head and takes out the messages that its drop rules select.
 *
 * <p>It begins with the messages that are paged in. An unsorted queue then pages in more. A sorted
 * one is read in its cursor, since a page full of bulk would be dispatched ahead of urgent messages
 * that wait there.
 */
public final class QueueDropScan {
  private static final int BATCH = 32;

  /**
   * A scan may page in the queue's memory limit, or the heap if that is smaller, divided by this.
   */
  private static final int MEMORY_DIVISOR = 10;

  private static final Field ITERATING = RequiredMembers.field(Queue.class, "iteratingMutex");

  private static final Method PAGE_IN = RequiredMembers.method(Queue.class, "doPageInForDispatch");

  private static final Field PAGED_IN = RequiredMembers.field(Queue.class, "pagedInMessages");
  private static final Field PAGED_IN_LOCK =
      RequiredMembers.field(Queue.class, "pagedInMessagesLock");

  private final Queue queue;
  private final PendingList returned;
  private final PendingList page;
  private final DropScan<QueuedMessage> scan;
  private final @Nullable SortedCursor sorted;
  private MessageLocation where;
  private final long mostBytes;
  private int seen;
  private long seenBytes;

  private QueueDropScan(Queue queue, DropController controller, boolean attended) {
    this.queue = queue;
    Object lists = RequiredMembers.read(QueueOrderHooks.PAGE_AND_REDELIVERIES, queue);
    returned = (PendingList) RequiredMembers.read(ReturnHooks.RETURNED, lists);
    page = (PendingList) RequiredMembers.read(QueueOrderHooks.PAGE, lists);
    sorted = page instanceof SortedPage ? (SortedCursor) queue.getMessages() : null;
    scan = controller.dropScan(sorted == null && !queue.isPrioritizedMessages(), attended);
    where = new MessageLocation(queue.getActiveMQDestination());
    mostBytes =
        Math.min(queue.getMemoryUsage().getLimit(), Runtime.getRuntime().maxMemory())
            / MEMORY_DIVISOR;
  }

  /**
   * Scans the queue and returns the drops, which no consumer can get any more. Takes the queue's
   * locks in the queue's own order.
   */
  public static List<Drop<QueuedMessage>> selectDrops(Queue queue, DropController controller) {
    List<Subscription> consumers = queue.getConsumers();
    boolean attended = consumers.stream().anyMatch(consumer -> !consumer.isBrowser());
    Lock dispatchLock = writeLock(QueueOrderHooks.DISPATCH_LOCK, queue);
    // Without the mutex, a page that the queue has read but not yet listed could be overtaken.
    synchronized (RequiredMembers.read(ITERATING, queue)) {
      dispatchLock.lock();
      try {
        return new QueueDropScan(queue, controller, attended).run(attended);
      } finally {
        dispatchLock.unlock();
      }
    }
  }

  /**
   * Puts drops back in the queue. A replaced message goes first, so that it stays ahead of its
   * replacement.
   */
  public static void putBack(Queue queue, List<Drop<QueuedMessage>> drops) {
    Lock dispatchLock = writeLock(QueueOrderHooks.DISPATCH_LOCK, queue);
    dispatchLock.lock();
    try {
      Object lists = RequiredMembers.read(QueueOrderHooks.PAGE_AND_REDELIVERIES, queue);
      for (int i = drops.size() - 1; i >= 0; i--) {
        Drop<QueuedMessage> drop = drops.get(i);
        Field list = drop.cause == Drop.Cause.REPLACE ? ReturnHooks.RETURNED : QueueOrderHooks.PAGE;
        ((PendingList) RequiredMembers.read(list, lists)).addMessageFirst(drop.message.node);
        if (queue.getMessages() instanceof SortedCursor) {
          ((SortedCursor) queue.getMessages()).buffer.cameBack(drop.message.node);
        }
      }
    } finally {
      dispatchLock.unlock();
    }
  }

  private static Lock writeLock(Field field, Queue queue) {
    return ((ReadWriteLock) RequiredMembers.read(field, queue)).writeLock();
  }

  private List<Drop<QueuedMessage>> run(boolean attended) {
    boolean inFlight = attended && anyInFlight();
    look(returned, true);
    look(page, false);
    List<Drop<QueuedMessage>> drops =
        sorted == null ? scanByPagingIn(inFlight) : scanIn(sorted, inFlight);
    remove(drops);
    return drops;
  }

  private List<Drop<QueuedMessage>> scanByPagingIn(boolean inFlight) {
    while (wantsMore()) {
      PendingList more = pageIn();
      if (more.isEmpty()) {
        break;
      }
      look(more, false);
    }
    return scan.finish(unseen(notPagedIn()), inFlight, this::offerByPagingIn);
  }

  private boolean offerByPagingIn(UnscannedMessages.Search<QueuedMessage> search) {
    offer(returned, search);
    offer(page, search);
    long pageBytes = page.messageSize();
    while (search.wantsMore() && notPagedIn() > 0) {
      PendingList more = pageBytes < 2 * mostBytes ? pageIn() : null;
      if (more == null || more.isEmpty()) {
        return SortedBufferScan.reportOutOfReach(queue.getActiveMQDestination());
      }
      pageBytes += more.messageSize();
      offer(more, search);
    }
    return true;
  }

  private PendingList pageIn() {
    PendingList more =
        (PendingList) requireNonNull(RequiredMembers.call(PAGE_IN, queue, true, false, BATCH));
    page.addAll(more);
    return more;
  }

  private List<Drop<QueuedMessage>> scanIn(SortedCursor cursor, boolean inFlight) {
    List<Drop<QueuedMessage>> drops;
    List<MessageReference> taken = new ArrayList<>();
    Lock cursorLock = writeLock(QueueOrderHooks.CURSOR_LOCK, queue);
    cursorLock.lock();
    try {
      synchronized (cursor) {
        SortedBufferScan bufferScan =
            new SortedBufferScan(cursor, queue.getActiveMQDestination(), this::load);
        seen += bufferScan.showHead(this::wantsMore, this::add);
        drops =
            scan.finish(
                unseen(cursor.size()),
                inFlight,
                search -> {
                  offer(returned, search);
                  offer(page, search);
                  return bufferScan.offerTo(search);
                });
        drops.forEach(drop -> takeFromBuffer(cursor.buffer, drop, taken));
        bufferScan.releaseBehindHead();
      }
    } finally {
      cursorLock.unlock();
    }
    Lock pagedInLock = writeLock(PAGED_IN_LOCK, queue);
    pagedInLock.lock();
    try {
      taken.forEach(((PendingList) RequiredMembers.read(PAGED_IN, queue))::addMessageLast);
    } finally {
      pagedInLock.unlock();
    }
    return drops;
  }

  /**
   * Pages in a drop that is in the sorted buffer, and a replacement whose new place is on the page.
   */
  private void takeFromBuffer(
      SortedBuffer buffer, Drop<QueuedMessage> drop, List<MessageReference> taken) {
    SortedEntry own = drop.message.entry;
    QueuedMessage successor = drop.successor();
    if (own != null && successor != null && successor.entry != null) {
      buffer.swap(own, successor.entry);
    } else if (successor != null && successor.entry != null) {
      buffer.handOver(successor.entry);
      page.addMessageLast(successor.node);
      taken.add(successor.node);
    }
    if (own != null) {
      buffer.handOver(own);
      taken.add(drop.message.node);
    }
  }

  private @Nullable QueuedMessage load(SortedEntry entry) {
    MessageReference node = entry.load();
    return node == null
        ? null
        : queuedMessageOf(
            new IndirectMessageReference(node.getMessage()), entry, entry.rank.standing(), false);
  }

  private boolean wantsMore() {
    return scan.wantsMore() && seenBytes < mostBytes;
  }

  private long unseen(int notPagedIn) {
    return (long) returned.size() + page.size() + notPagedIn - seen;
  }

  private void look(PendingList messages, boolean wereReturned) {
    for (Iterator<MessageReference> each = messages.iterator();
        each.hasNext() && scan.wantsMore(); ) {
      MessageReference node = each.next();
      seen++;
      if (waits(node)) {
        add(queuedMessageOf(node, null, wereReturned ? "" : standingOf(node), wereReturned));
      }
    }
  }

  private void offer(PendingList messages, UnscannedMessages.Search<QueuedMessage> search) {
    for (Iterator<MessageReference> each = messages.iterator();
        each.hasNext() && search.wantsMore(); ) {
      MessageReference node = each.next();
      if (waits(node)) {
        search.takes(queuedMessageOf(node, null, "", false));
      }
    }
  }

  private void add(QueuedMessage queued) {
    seenBytes += queued.node.getSize();
    scan.add(queued);
  }

  private static boolean waits(MessageReference node) {
    return !node.isDropped() && !((QueueMessageReference) node).isAcked();
  }

  private QueuedMessage queuedMessageOf(
      MessageReference node, @Nullable SortedEntry entry, Object standing, boolean fixed) {
    where = where.locate(node.getMessage(), queue.getActiveMQDestination());
    return new QueuedMessage(node, entry, where.address, standing, fixed);
  }

  private Object standingOf(MessageReference node) {
    if (sorted != null) {
      return ((SortedPage) page).rankOf(node).standing();
    }
    if (node.isPersistent() && Bridges.exist()) {
      // A bridge's far end discards a message that follows a later one of its producer.
      return new Object();
    }
    return queue.isPrioritizedMessages() ? node.getMessage().getPriority() : 0;
  }

  private boolean anyInFlight() {
    return queue.getConsumers().stream().anyMatch(consumer -> consumer.getInFlightSize() > 0);
  }

  private int notPagedIn() {
    Lock cursorLock =
        ((ReadWriteLock) RequiredMembers.read(QueueOrderHooks.CURSOR_LOCK, queue)).readLock();
    cursorLock.lock();
    try {
      return queue.getMessages().size();
    } finally {
      cursorLock.unlock();
    }
  }

  private void remove(List<Drop<QueuedMessage>> drops) {
    IdentityHashMap<MessageReference, MessageReference> successors = new IdentityHashMap<>();
    for (Drop<QueuedMessage> drop : drops) {
      QueuedMessage successor = drop.successor();
      // Two that were both in the sorted buffer have changed places already.
      if (successor != null && (drop.message.entry == null || successor.entry == null)) {
        successors.put(drop.message.node, successor.node);
      }
    }
    if (!successors.isEmpty()) {
      moveUp(successors);
    }
    for (Drop<QueuedMessage> drop : drops) {
      (returned.contains(drop.message.node) ? returned : page).remove(drop.message.node);
      if (sorted != null) {
        unschedule(sorted.buffer, drop);
      }
    }
  }

  private static void unschedule(SortedBuffer buffer, Drop<QueuedMessage> drop) {
    QueueSchedule schedule = buffer.schedule;
    SortedEntry own = buffer.entryOf(drop.message.node);
    QueuedMessage successor = drop.successor();
    if (successor != null) {
      schedule.moveUp(buffer.entryOf(successor.node), own);
    }
    if (own != null) {
      schedule.remove(own);
    }
  }

  /**
   * Moves each replacement to the place of the message that it replaces. The broker's lists cannot
   * insert, so the page is made again.
   */
  private void moveUp(IdentityHashMap<MessageReference, MessageReference> successors) {
    if (sorted != null) {
      synchronized (sorted) {
        successors.forEach(
            (replaced, successor) ->
                sorted.buffer.swap(replaced.getMessageId(), successor.getMessageId()));
      }
      ((SortedPage) page).sortAgain();
      return;
    }
    List<MessageReference> before = new ArrayList<>();
    page.forEach(before::add);
    page.clear();
    for (MessageReference node : before) {
      MessageReference inItsPlace = successors.getOrDefault(node, node);
      if (!page.contains(inItsPlace)) {
        page.addMessageLast(inItsPlace);
      }
    }
  }
}
