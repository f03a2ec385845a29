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
import sluice.agent.classic.adapter.Whereabouts;
import sluice.agent.runtime.Members;
import sluice.enforcement.Waitlist;
import sluice.enforcement.drop.Drop;
import sluice.enforcement.drop.Remainder;
import sluice.enforcement.drop.Survey;

/**
 * One survey along a queue, which takes the drops out of it. It begins with the messages that are
 * paged in. An unsorted queue then pages in more. A sorted one is read in its cursor, since a page
 * full of bulk would be dispatched ahead of urgent messages that wait there.
 */
public final class QueueWalk {
  private static final int BATCH = 32;

  /** The share of the queue's memory, and of the heap, that a survey may page in. */
  private static final int MEMORY_PER_SURVEY = 10;

  private static final Field ITERATING = Members.field(Queue.class, "iteratingMutex");

  private static final Method PAGE_IN = Members.method(Queue.class, "doPageInForDispatch");

  private static final Field PAGED_IN = Members.field(Queue.class, "pagedInMessages");
  private static final Field PAGED_IN_LOCK = Members.field(Queue.class, "pagedInMessagesLock");

  private final Queue queue;
  private final PendingList returned;
  private final PendingList page;
  private final Survey<Spot> survey;
  private final @Nullable SortedCursor sorted;
  private Whereabouts where;
  private final long mostBytes;
  private int seen;
  private long seenBytes;

  private QueueWalk(Queue queue, Waitlist line, boolean attended) {
    this.queue = queue;
    Object lists = Members.read(QueueOrderHooks.PAGE_AND_REDELIVERIES, queue);
    returned = (PendingList) Members.read(ReturnHooks.RETURNED, lists);
    page = (PendingList) Members.read(QueueOrderHooks.PAGE, lists);
    sorted = page instanceof SortedPage ? (SortedCursor) queue.getMessages() : null;
    survey = line.survey(sorted == null && !queue.isPrioritizedMessages(), attended);
    where = new Whereabouts(queue.getActiveMQDestination());
    mostBytes =
        Math.min(queue.getMemoryUsage().getLimit(), Runtime.getRuntime().maxMemory())
            / MEMORY_PER_SURVEY;
  }

  /**
   * The drops, which no consumer can get any more. Takes the queue's locks in the queue's own
   * order.
   */
  public static List<Drop<Spot>> along(Queue queue, Waitlist line) {
    List<Subscription> consumers = queue.getConsumers();
    boolean attended = consumers.stream().anyMatch(consumer -> !consumer.isBrowser());
    Lock dispatchLock = writeLock(QueueOrderHooks.DISPATCH_LOCK, queue);
    // Without the mutex, a page that the queue has read but not yet listed could be overtaken.
    synchronized (Members.read(ITERATING, queue)) {
      dispatchLock.lock();
      try {
        return new QueueWalk(queue, line, attended).walk(attended);
      } finally {
        dispatchLock.unlock();
      }
    }
  }

  /** Makes drops wait again. A replaced one goes first, so that it stays ahead of its heir. */
  public static void putBack(Queue queue, List<Drop<Spot>> drops) {
    Lock dispatchLock = writeLock(QueueOrderHooks.DISPATCH_LOCK, queue);
    dispatchLock.lock();
    try {
      Object lists = Members.read(QueueOrderHooks.PAGE_AND_REDELIVERIES, queue);
      for (int i = drops.size() - 1; i >= 0; i--) {
        Drop<Spot> drop = drops.get(i);
        Field list = drop.cause == Drop.Cause.REPLACE ? ReturnHooks.RETURNED : QueueOrderHooks.PAGE;
        ((PendingList) Members.read(list, lists)).addMessageFirst(drop.message.node);
      }
    } finally {
      dispatchLock.unlock();
    }
  }

  private static Lock writeLock(Field field, Queue queue) {
    return ((ReadWriteLock) Members.read(field, queue)).writeLock();
  }

  private List<Drop<Spot>> walk(boolean attended) {
    boolean inFlight = attended && anyInFlight();
    look(returned, true);
    look(page, false);
    List<Drop<Spot>> drops = sorted == null ? walkByPagingIn(inFlight) : walkIn(sorted, inFlight);
    remove(drops);
    return drops;
  }

  private List<Drop<Spot>> walkByPagingIn(boolean inFlight) {
    while (wantsMore()) {
      PendingList more = pageIn();
      if (more.isEmpty()) {
        break;
      }
      look(more, false);
    }
    return survey.finish(unseen(notPagedIn()), inFlight, this::offerByPagingIn);
  }

  private boolean offerByPagingIn(Remainder.Search<Spot> search) {
    offer(returned, search);
    offer(page, search);
    long pageBytes = page.messageSize();
    while (search.wantsMore() && notPagedIn() > 0) {
      PendingList more = pageBytes < 2 * mostBytes ? pageIn() : null;
      if (more == null || more.isEmpty()) {
        return FrontWalk.reportOutOfReach(queue.getActiveMQDestination());
      }
      pageBytes += more.messageSize();
      offer(more, search);
    }
    return true;
  }

  private PendingList pageIn() {
    PendingList more =
        (PendingList) requireNonNull(Members.call(PAGE_IN, queue, true, false, BATCH));
    page.addAll(more);
    return more;
  }

  private List<Drop<Spot>> walkIn(SortedCursor cursor, boolean inFlight) {
    List<Drop<Spot>> drops;
    List<MessageReference> taken = new ArrayList<>();
    Lock cursorLock = writeLock(QueueOrderHooks.CURSOR_LOCK, queue);
    cursorLock.lock();
    try {
      synchronized (cursor) {
        FrontWalk front = new FrontWalk(cursor, queue.getActiveMQDestination(), this::load);
        seen += front.showHead(this::wantsMore, this::add);
        drops =
            survey.finish(
                unseen(cursor.size()),
                inFlight,
                search -> {
                  offer(returned, search);
                  offer(page, search);
                  return front.offerTo(search);
                });
        drops.forEach(drop -> takeFromFront(cursor.front, drop, taken));
        front.releaseBehindHead();
      }
    } finally {
      cursorLock.unlock();
    }
    Lock pagedInLock = writeLock(PAGED_IN_LOCK, queue);
    pagedInLock.lock();
    try {
      taken.forEach(((PendingList) Members.read(PAGED_IN, queue))::addMessageLast);
    } finally {
      pagedInLock.unlock();
    }
    return drops;
  }

  /** Pages in a drop that is in the front, and an heir whose new place is on the page. */
  private void takeFromFront(Front front, Drop<Spot> drop, List<MessageReference> taken) {
    Entry own = drop.message.entry;
    Spot heir = drop.heir();
    if (own != null && heir != null && heir.entry != null) {
      front.swap(own, heir.entry);
    } else if (heir != null && heir.entry != null) {
      front.handOver(heir.entry);
      page.addMessageLast(heir.node);
      taken.add(heir.node);
    }
    if (own != null) {
      front.handOver(own);
      taken.add(drop.message.node);
    }
  }

  private @Nullable Spot load(Entry entry) {
    MessageReference node = entry.load();
    return node == null
        ? null
        : spotOf(
            new IndirectMessageReference(node.getMessage()), entry, entry.rank.standing(), false);
  }

  private boolean wantsMore() {
    return survey.wantsMore() && seenBytes < mostBytes;
  }

  private long unseen(int notPagedIn) {
    return (long) returned.size() + page.size() + notPagedIn - seen;
  }

  private void look(PendingList messages, boolean wereReturned) {
    for (Iterator<MessageReference> each = messages.iterator();
        each.hasNext() && survey.wantsMore(); ) {
      MessageReference node = each.next();
      seen++;
      if (waits(node)) {
        add(spotOf(node, null, wereReturned ? "" : standingOf(node), wereReturned));
      }
    }
  }

  private void offer(PendingList messages, Remainder.Search<Spot> search) {
    for (Iterator<MessageReference> each = messages.iterator();
        each.hasNext() && search.wantsMore(); ) {
      MessageReference node = each.next();
      if (waits(node)) {
        search.takes(spotOf(node, null, "", false));
      }
    }
  }

  private void add(Spot spot) {
    seenBytes += spot.node.getSize();
    survey.add(spot);
  }

  private static boolean waits(MessageReference node) {
    return !node.isDropped() && !((QueueMessageReference) node).isAcked();
  }

  private Spot spotOf(
      MessageReference node, @Nullable Entry entry, Object standing, boolean fixed) {
    where = where.orThoseOf(node.getMessage(), queue.getActiveMQDestination());
    return new Spot(node, entry, where.address, standing, fixed);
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
    Lock cursorLock = ((ReadWriteLock) Members.read(QueueOrderHooks.CURSOR_LOCK, queue)).readLock();
    cursorLock.lock();
    try {
      return queue.getMessages().size();
    } finally {
      cursorLock.unlock();
    }
  }

  private void remove(List<Drop<Spot>> drops) {
    IdentityHashMap<MessageReference, MessageReference> heirs = new IdentityHashMap<>();
    for (Drop<Spot> drop : drops) {
      Spot heir = drop.heir();
      // Two that were both in the front have changed places already.
      if (heir != null && (drop.message.entry == null || heir.entry == null)) {
        heirs.put(drop.message.node, heir.node);
      }
    }
    if (!heirs.isEmpty()) {
      moveUp(heirs);
    }
    for (Drop<Spot> drop : drops) {
      (returned.contains(drop.message.node) ? returned : page).remove(drop.message.node);
    }
  }

  /** The broker's lists cannot insert, so the page is made again. */
  private void moveUp(IdentityHashMap<MessageReference, MessageReference> heirs) {
    if (sorted != null) {
      synchronized (sorted) {
        heirs.forEach(
            (replaced, heir) -> sorted.front.swap(replaced.getMessageId(), heir.getMessageId()));
      }
      ((SortedPage) page).sortAgain();
      return;
    }
    List<MessageReference> before = new ArrayList<>();
    page.forEach(before::add);
    page.clear();
    for (MessageReference node : before) {
      MessageReference inItsPlace = heirs.getOrDefault(node, node);
      if (!page.contains(inItsPlace)) {
        page.addMessageLast(inItsPlace);
      }
    }
  }
}
