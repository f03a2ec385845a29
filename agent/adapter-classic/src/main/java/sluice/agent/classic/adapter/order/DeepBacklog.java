package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.usage.MemoryUsage;
import org.jspecify.annotations.Nullable;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.BacklogIndex;
import sluice.spi.order.SortKey;

/**
 * Lets a queue's tenants take turns when their stored messages do not fit in the {@link
 * SortedBuffer}. It reads on in the broker's cursor and keeps only {@link BacklogIds}. A key that
 * runs short in the buffer then gets its next messages from the store by id. What is listed here
 * still counts as backlog, and comes before what the broker's cursor has left. Guarded by the
 * sorted cursor.
 */
final class DeepBacklog {
  // These bound how long one step holds the queue's cursor.
  private static final int LISTED_AT_ONCE = 400;
  private static final int FETCHED_AT_ONCE = 64;

  /** More than a prefetch, since a key's count includes what its consumers have. */
  private static final int MOST_IN_BUFFER = 2048;

  /** Roughly the heap that a fetched message takes, also in a scheduler. */
  private static final int MESSAGE_BYTES = 448;

  /** Well below the mark at which the broker stops caching and reading its store. */
  private static final int SPARE_MEMORY_PERCENT = 25;

  private final QueueTraits traits;
  private final PendingMessageCursor rest;
  private final SortedBuffer buffer;
  private final BacklogIndex index;
  private final MemoryLease lease;
  private final BacklogIds ids;
  private @Nullable Destination region;
  private @Nullable SortKey lastAdded;

  /** Whether the broker's cursor may hold a message that should pass others there. */
  private volatile boolean isMixed;

  /** Whether the broker's cursor holds messages that the index has not seen. */
  private boolean isUnindexed;

  /** Whether the listed ids were put under the keys of an earlier policy. */
  private boolean isOutdated;

  /** {@code rest} is the broker's cursor. */
  DeepBacklog(
      QueueTraits traits,
      PendingMessageCursor rest,
      SortedBuffer buffer,
      BacklogIndex index,
      MemoryLease lease) {
    this.traits = traits;
    this.rest = rest;
    this.buffer = buffer;
    this.index = index;
    this.lease = lease;
    ids = new BacklogIds(lease, traits.sorter.readAheadBytes(1) * 2 / 3);
  }

  /** How many messages are listed. Any thread may ask. */
  int size() {
    return ids.size();
  }

  boolean lists(MessageId id) {
    return ids.contains(id);
  }

  /** Whether {@link #step} may have something to do. Any thread may ask. */
  boolean isInUse() {
    return isMixed || ids.size() > 0;
  }

  /** Notes a stored message that has gone into the broker's cursor. */
  void entered(SortKey sortKey) {
    if (!isMixed && canList()) {
      SortKey key = sortKey.withoutGroup();
      isMixed = key.tenant != null && lastAdded != null && !key.equals(lastAdded);
      lastAdded = key;
    }
  }

  /** Notes a new policy, under which nothing is known of the backlog. */
  void startOver(boolean sorts) {
    isOutdated = ids.size() > 0;
    isUnindexed = true;
    isMixed = sorts && canList();
    lastAdded = null;
  }

  /** Notes that nothing is listed, and that the broker's cursor is empty. */
  void emptied() {
    lastAdded = null;
    isUnindexed = false;
    if (isMixed) {
      isMixed = false;
    }
  }

  /** Forgets the ids, since the broker's cursor will read those messages again. */
  void forget() {
    if (ids.size() > 0) {
      ids.drainTo(rest::rollback);
      requireNonNull(buffer.producers).listStartsAt(ids.oldestPosition());
    }
  }

  /** Lists and fetches a few messages. True if there is more to do at once. */
  boolean step() {
    isOutdated &= ids.size() > 0;
    if (isOutdated) {
      return false;
    }
    boolean listsMore = isMixed && listSome();
    return fetchForShortKeys() || listsMore;
  }

  /**
   * Moves the backlog's first message to the buffer, if it is listed. False if none is, or there is
   * no memory for reading ahead.
   */
  boolean pullOldest(boolean readingAhead, Consumer<SortedEntry> pulled) {
    BacklogIds.KeyList oldest = ids.oldest();
    if (oldest == null
        || (readingAhead && !lease.take(SortedEntry.BYTES, MemoryLease.Claim.BULK))) {
      return false;
    }
    SortedEntry entry = fetch(oldest, readingAhead ? SortedEntry.BYTES : 0, true);
    if (entry != null) {
      pulled.accept(entry);
    }
    return true;
  }

  /** A store in memory has nothing to save by it. */
  private boolean canList() {
    return traits.isQueue && traits.readsStore && traits.spools && traits.reader != null;
  }

  /** Stops at a message that cannot be read back by its id. True if it stopped only for a pause. */
  private boolean listSome() {
    try {
      rest.reset();
      for (int listed = 0; listed < LISTED_AT_ONCE; listed++) {
        MessageReference node = rest.hasNext() ? rest.next() : null;
        if (node == null) {
          noteIfAllListed();
          return listed > 0;
        }
        try {
          if (!list(node)) {
            return false;
          }
        } finally {
          node.decrementReferenceCount();
        }
      }
      return true;
    } finally {
      rest.release();
    }
  }

  private boolean list(MessageReference node) {
    if (!traits.isStored(node) || !SortedEntry.hasReachedStore(node)) {
      return false;
    }
    SortKey sortKey = traits.sortKeyOf(node);
    if (!ids.add(node.getMessageId(), sortKey)) {
      return false;
    }
    region = (Destination) node.getRegionDestination();
    rest.remove();
    if (isUnindexed) {
      index.added(sortKey, QueueTraits.numberOf(node));
    }
    return true;
  }

  private void noteIfAllListed() {
    if (isUnindexed && rest.isEmpty()) {
      isUnindexed = false;
      index.holdsOnlyKnown();
    }
  }

  /** True if it stopped only for a pause. */
  private boolean fetchForShortKeys() {
    long quota =
        Math.max(
            1, Math.min(MOST_IN_BUFFER, traits.sorter.readAheadBytes(ids.keys()) / MESSAGE_BYTES));
    int fetched = 0;
    for (int turns = Math.min(ids.keys(), FETCHED_AT_ONCE); turns > 0 && ids.size() > 0; turns--) {
      BacklogIds.KeyList list = ids.nextInTurn();
      while (ids.mayOvertake(list) && buffer.tenantCountOf(list.key) < quota) {
        if (!lease.take(SortedEntry.BYTES, MemoryLease.Claim.READ_AHEAD)) {
          return false;
        }
        fetch(list, SortedEntry.BYTES, false);
        if (++fetched == FETCHED_AT_ONCE) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * Moves a list's first message to the buffer. Null if the store no longer has it. If the store
   * fails, the message stays listed.
   *
   * @param charge the memory that was leased for it
   * @param asHead whether it is to stand for the backlog's head in the buffer
   */
  private @Nullable SortedEntry fetch(BacklogIds.KeyList list, long charge, boolean asHead) {
    Message message = null;
    try {
      message = requireNonNull(traits.reader).read(requireNonNull(region), ids.firstOf(list));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      lease.give(message == null ? charge : 0);
    }
    if (message == null) {
      ids.removeFirstOf(list);
      requireNonNull(buffer.producers).listStartsAt(ids.oldestPosition());
      return null;
    }
    message.setRegionDestination(region);
    SortKey sortKey = traits.sortKeyOf(message);
    long position = ids.positionOf(list);
    boolean isOldest = position == ids.oldestPosition();
    ids.removeFirstOf(list);
    message.incrementReferenceCount();
    SortedEntry entry = buffer.add(message, sortKey, charge, asHead);
    ProducerOrder producers = requireNonNull(buffer.producers);
    if (isOldest) {
      producers.leftBacklog(message);
      index.removed(sortKey, QueueTraits.numberOf(message));
    } else {
      producers.leftBacklogEarly(entry, position);
      index.removedEarly(sortKey, QueueTraits.numberOf(message));
    }
    producers.listStartsAt(ids.oldestPosition());
    if (!hasMemoryToSpare()) {
      entry.release();
    }
    return entry;
  }

  /** Whether a fetched message may keep its body, which saves reading it once more. */
  private boolean hasMemoryToSpare() {
    MemoryUsage own = rest.getSystemUsage().getMemoryUsage();
    return own.getPercentUsage() < SPARE_MEMORY_PERCENT
        && (own.getParent() == null || own.getParent().getPercentUsage() < SPARE_MEMORY_PERCENT);
  }
}
