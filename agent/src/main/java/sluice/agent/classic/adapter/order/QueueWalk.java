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
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.cursors.PendingList;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Whereabouts;
import sluice.agent.runtime.Members;
import sluice.enforcement.Waitlist;
import sluice.enforcement.drop.Drop;
import sluice.enforcement.drop.Survey;

/**
 * One survey along a queue's page, which is filled further as needed. It takes the drops off the
 * page.
 */
public final class QueueWalk {
  private static final int BATCH = 32;

  /** The share of the queue's memory, and of the heap, that a survey may page in. */
  private static final int MEMORY_PER_SURVEY = 10;

  private static final Field ITERATING = Members.field(Queue.class, "iteratingMutex");

  private static final Method PAGE_IN = Members.method(Queue.class, "doPageInForDispatch");

  private final Queue queue;
  private final PendingList returned;
  private final PendingList page;
  private final Survey<Spot> survey;
  private final @Nullable SortedCursor sorted;
  private Whereabouts where;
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
  }

  /**
   * The drops, which no consumer can get any more. Takes the queue's locks in the queue's own
   * order.
   */
  public static List<Drop<Spot>> along(Queue queue, Waitlist line) {
    List<Subscription> consumers = queue.getConsumers();
    boolean attended = consumers.stream().anyMatch(consumer -> !consumer.isBrowser());
    Lock dispatchLock =
        ((ReadWriteLock) Members.read(QueueOrderHooks.DISPATCH_LOCK, queue)).writeLock();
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

  private List<Drop<Spot>> walk(boolean attended) {
    look(returned, true);
    look(page, false);
    long mostBytes =
        Math.min(queue.getMemoryUsage().getLimit(), Runtime.getRuntime().maxMemory())
            / MEMORY_PER_SURVEY;
    while (survey.wantsMore() && seenBytes < mostBytes) {
      PendingList more =
          (PendingList) requireNonNull(Members.call(PAGE_IN, queue, true, false, BATCH));
      if (more.isEmpty()) {
        break;
      }
      page.addAll(more);
      look(more, false);
    }
    List<Drop<Spot>> drops =
        survey.finish(
            (long) returned.size() + page.size() + notPagedIn() - seen, attended && anyInFlight());
    remove(drops);
    return drops;
  }

  private void look(PendingList messages, boolean wereReturned) {
    for (Iterator<MessageReference> each = messages.iterator();
        each.hasNext() && survey.wantsMore(); ) {
      MessageReference node = each.next();
      seen++;
      if (!node.isDropped() && !((QueueMessageReference) node).isAcked()) {
        seenBytes += node.getSize();
        where = where.orThoseOf(node.getMessage(), queue.getActiveMQDestination());
        survey.add(
            new Spot(
                node, null, where.address, wereReturned ? "" : standingOf(node), wereReturned));
      }
    }
  }

  private Object standingOf(MessageReference node) {
    if (sorted != null) {
      return ((SortedPage) page).rankOf(node).standing();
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
      if (heir != null) {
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
