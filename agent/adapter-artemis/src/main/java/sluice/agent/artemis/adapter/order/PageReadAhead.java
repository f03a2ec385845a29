package sluice.agent.artemis.adapter.order;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.paging.cursor.PageIterator;
import org.apache.activemq.artemis.core.paging.cursor.PagedReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.SortKey;

/**
 * Lets a queue's tenants take turns when their paged messages do not fit in memory. For a tenant
 * that runs short, it reads the pages from its place in {@link PagePositions}, and brings its next
 * messages into memory the way the broker does it. It takes no message that has a group, since an
 * earlier one of that group may lie before that place. The broker's reader is stopped meanwhile.
 */
final class PageReadAhead implements PageVisitor {
  /** The queue delivers nothing during a step, so one looks at no more messages than this. */
  private static final int MOST_SEEN = 8000;

  /** Fewer messages are not worth the reading of a page. */
  private static final int WORTH_A_STEP = 64;

  /** After a step that brought too little, the next waits this many times as long. */
  private static final int REST = 10;

  /** How soon a key that is short is looked at again, if nothing else makes the queue deliver. */
  private static final long LOOK_AGAIN_MILLIS = 500;

  private static final long PLENTY_MILLIS = 200;

  /** Roughly the least heap that a message takes once it is read. */
  private static final int SMALL_MESSAGE_BYTES = 1024;

  private final QueueImpl queue;
  private final SortedQueue sorted;
  private final PagePositions positions;
  private final SortKey wanted;
  private final long sortsBefore = PagingHooks.SORTS.get();
  private final long startNanos = System.nanoTime();

  /**
   * The bytes that each key may still take. It is removed at the first of its messages that is not
   * taken.
   */
  private Map<SortKey, Long> room = Collections.emptyMap();

  /** For those that were removed, the position of that message. */
  private final Map<SortKey, Long> stoppedAt = new HashMap<>();

  private final List<PagedReference> taken = new ArrayList<>();

  private int seen;

  private PageReadAhead(QueueImpl queue, SortedQueue sorted, SortKey wanted) {
    this.queue = queue;
    this.sorted = sorted;
    this.positions = sorted.paged.positions;
    this.wanted = wanted;
  }

  /** The caller holds none of the queue's locks but the one for delivering. */
  static void runIfNeeded(QueueImpl queue, SortedQueue sorted) throws Exception {
    PagePositions positions = sorted.paged.positions;
    if (!positions.any() || !positions.anyIsShort() || !hasPages(queue)) {
      return;
    }
    sorted.lookAgainLater(queue, LOOK_AGAIN_MILLIS);
    SortKey wanted = positions.shortKey(System.nanoTime());
    PageIterator reader = PageReaders.brokersOwn(queue);
    if (wanted == null
        || reader == null
        || sorted.paged.needsScan()
        || Thread.holdsLock(queue)
        || !sorted.hasRoomToReadAhead(WORTH_A_STEP * SMALL_MESSAGE_BYTES)
        || !StoreLimits.hasMemoryToSpare(BrokerInternals.serverOf(queue).getPagingManager())) {
      return;
    }
    if ((long) sorted.countOf(wanted) * SMALL_MESSAGE_BYTES > 2 * sorted.sorter.readAheadBytes(1)) {
      // Its earlier messages, which were never paged, will last a while.
      positions.endBackOff(wanted);
      positions.backOff(wanted, System.nanoTime(), MILLISECONDS.toNanos(PLENTY_MILLIS));
      runIfNeeded(queue, sorted); // For the next key.
      return;
    }
    Lock depaging = PageReaders.lockOf(queue);
    if (depaging.tryLock()) {
      try {
        new PageReadAhead(queue, sorted, wanted).step(reader);
      } finally {
        depaging.unlock();
        queue.forceDelivery(); // The broker's reader gives up when it finds the lock taken.
      }
    }
  }

  /** False also once the queue has been deleted. */
  private static boolean hasPages(QueueImpl queue) {
    PagingStore store = queue.getPagingStore();
    return store.isPaging() && store.getCursorProvider().getSubscription(queue.getID()) != null;
  }

  private void step(PageIterator reader) throws Exception {
    positions.restUntil(startNanos + SECONDS.toNanos(1)); // In case this fails.
    boolean advanced;
    try {
      synchronized (reader) {
        try {
          advanced = read(reader);
        } finally {
          PageReaders.passTaken(reader);
        }
      }
    } finally {
      // Only now, since this can take the queue's monitor, which comes before the reader's.
      taken.forEach(reference -> queue.addTail(reference, false));
      synchronized (queue) {
        PriorityLists.listArrivals(queue); // Or a purge that comes next would miss some.
      }
    }
    long now = System.nanoTime();

    long spent = now - startNanos;
    if (taken.size() >= WORTH_A_STEP) {
      positions.restUntil(now);
      positions.endBackOff(wanted);
    } else if (advanced && seen > MOST_SEEN && room.containsKey(wanted)) {
      // It is still on its way to the key's messages, and takes half of the time for that.
      positions.restUntil(now + spent);
      AGENT.after(NANOSECONDS.toMillis(spent) + 1, queue::deliverAsync);
    } else {
      positions.restUntil(now + REST * spent);
      if (!taken.isEmpty()) {
        positions.endBackOff(wanted);
      }
      positions.backOff(wanted, now, REST * Math.max(spent, MILLISECONDS.toNanos(1)));
    }
  }

  /** Returns whether it got any further in the pages. */
  private boolean read(PageIterator reader) throws Exception {
    long own = sorted.paged.positionOf(wanted);
    if (own < 0) {
      return false;
    }
    room = positions.roomFrom(own);
    PagedReference next = takeWhileWanted(reader);
    if (next == null || !room.containsKey(wanted) || PageReaders.isDueToReader(queue, next)) {
      return false;
    }
    // What lies before the broker's reader has been read, but for the commits that came late.
    long start = Math.max(own, PagePositions.of(next) + 1);
    room.remove(sortKeyOf(next).withoutGroup());
    for (PagedReference late : PageReaders.passedBeforeCommit(queue, reader)) {
      room.remove(sortKeyOf(late).withoutGroup());
    }
    long reached = start;
    for (long from = -1; reached != from && wantsMore(); ) {
      from = reached;
      reached = PageCursors.OF_THIS_RELEASE.read(queue, from, this);
    }
    for (SortKey key : room.keySet()) {
      stoppedAt.put(key, reached);
    }
    if (isUnderSamePolicy()) {
      stoppedAt.forEach(positions::advance);
    }
    return reached > start;
  }

  /**
   * Takes from the broker's reader for as long as that is at the wanted key's messages. It stands
   * still while other keys fill the queue's memory. It also takes late commits, since a reader that
   * is at one of those stays in a later page. Returns the message that it is at then.
   */
  private @Nullable PagedReference takeWhileWanted(PageIterator reader) {
    PagedReference next;
    while ((next = PageReaders.peek(reader)) != null) {
      SortKey sortKey = sortKeyOf(next);
      boolean takes =
          PageReaders.isDueToReader(queue, next)
              ? take(next, sortKey)
              : sortKey.withoutGroup().equals(wanted) && takeIfRoom(next, sortKey);
      if (!takes) {
        break;
      }
      reader.next();
      reader.remove();
    }
    return next;
  }

  @Override
  public boolean wantsMore() {
    return room.containsKey(wanted) && seen <= MOST_SEEN;
  }

  @Override
  public boolean takes(PagedReference reference) {
    seen++;
    SortKey sortKey = sortKeyOf(reference);
    SortKey key = sortKey.withoutGroup();
    if (!room.containsKey(key) || PageReaders.wasRolledBack(queue, reference)) {
      return false;
    }
    if (sortKey.group == null
        && isUnderSamePolicy()
        && PageReaders.isCommitted(queue, reference)
        && !PageReaders.isDueToReader(queue, reference)
        && takeIfRoom(reference, sortKey)) {
      return true;
    }
    room.remove(key);
    stoppedAt.put(key, PagePositions.of(reference));
    return false;
  }

  private boolean takeIfRoom(PagedReference reference, SortKey sortKey) {
    return room.getOrDefault(sortKey.withoutGroup(), 0L) > 0 && take(reference, sortKey);
  }

  /** False if the memory budget has no room. */
  private boolean take(PagedReference reference, SortKey sortKey) {
    SortKey key = sortKey.withoutGroup();
    Message message = reference.getMessage();
    if (!sorted.paged.overtakers.charge(sortKey, message, MemoryLease.Claim.READ_AHEAD)) {
      return false;
    }
    taken.add(reference);
    int bytes = Overtakers.heapOf(message);
    room.computeIfPresent(key, (same, left) -> left - bytes);
    positions.count(key, bytes);
    return true;
  }

  private SortKey sortKeyOf(PagedReference reference) {
    return sorted.sortKeyOf(reference.getMessage());
  }

  private boolean isUnderSamePolicy() {
    return sorted.isInOrder(queue) && PagingHooks.SORTS.get() == sortsBefore;
  }
}
