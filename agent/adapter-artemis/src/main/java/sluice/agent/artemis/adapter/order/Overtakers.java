package sluice.agent.artemis.adapter.order;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.jspecify.annotations.Nullable;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.RankAssigner;
import sluice.spi.order.SortKey;

/**
 * Accounts for the messages of one queue that are in memory ahead of older ones in the page files,
 * until they are acknowledged. The stock broker would have them in its pages, so they count toward
 * its page limits, and not toward how much it reads from the pages. Its monitor is taken after that
 * of {@link PagedBacklog}.
 */
final class Overtakers {
  /** Roughly the heap that the record of one takes. */
  private static final int RECORD_BYTES = 160;

  private static final int PLACE_BYTES = 256;

  private final MemoryLease lease;
  private final RankAssigner ranks;
  private final QueueSorter sorter;
  private final Map<Long, Charge> charges = new ConcurrentHashMap<>();

  /**
   * Counted here too, since {@link RankAssigner} does not count a message until its transaction is
   * committed.
   */
  private final Map<String, Integer> chargesByTenant = new HashMap<>();

  private volatile boolean everAny;
  private volatile long queuedMessages;
  private volatile long queuedBytes;
  private volatile long unpagedMessages;
  private volatile long unpagedBytes;

  Overtakers(MemoryLease lease, RankAssigner ranks, QueueSorter sorter) {
    this.lease = lease;
    this.ranks = ranks;
    this.sorter = sorter;
  }

  /**
   * Roughly the heap that a message takes as an overtaker, with its rank or its scheduler's entry.
   */
  static int heapOf(Message message) {
    return message.getMemoryEstimate() + RECORD_BYTES + PLACE_BYTES;
  }

  boolean everAny() {
    return everAny;
  }

  boolean contains(long messageId) {
    return !charges.isEmpty() && charges.containsKey(messageId);
  }

  /** How many have joined the queue. */
  long queuedMessages() {
    return queuedMessages;
  }

  /** The memory that the broker counts for those that have joined the queue. */
  long queuedBytes() {
    return queuedBytes;
  }

  /** How many were sent, and committed, without being written to a page. */
  long unpagedMessages() {
    return unpagedMessages;
  }

  /** The bytes that the messages sent without paging would take in a page. */
  long unpagedBytes() {
    return unpagedBytes;
  }

  /**
   * Whether the sort memory budget has room for the message; if so it is charged until {@link
   * #release}.
   */
  synchronized boolean charge(SortKey sortKey, Message message) {
    int tenantMessages =
        Math.max(ranks.tenantCountOf(sortKey), chargesByTenant.getOrDefault(sortKey.tenant, 0));
    return charge(sortKey, message, sorter.claimOf(sortKey, tenantMessages));
  }

  /** The same, with the given claim on that memory. */
  synchronized boolean charge(SortKey sortKey, Message message, MemoryLease.Claim claim) {
    Charge charge = new Charge(sortKey.tenant, message);
    if (!lease.take(charge.leased, claim)) {
      sorter.noteNoMemory(claim);
      return false;
    }
    add(message.getMessageID(), charge);
    return true;
  }

  /**
   * Records a message that overtook before a restart. It is in memory whether there is room or not.
   */
  synchronized void recover(MessageReference reference) {
    if (!contains(reference.getMessageID())) {
      Charge charge = new Charge(null, reference.getMessage());
      lease.force(charge.leased);
      add(reference.getMessageID(), charge);
      committed(reference.getMessageID());
      queued(reference);
    }
  }

  /** Notes that the broker has accepted one that it did not page. */
  synchronized void committed(long messageId) {
    Charge charge = charges.get(messageId);
    if (charge != null && !charge.isUnpaged) {
      charge.isUnpaged = true;
      unpagedMessages += 1;
      unpagedBytes += charge.encoded;
    }
  }

  /** Called for every message that joins the queue; counts it if it overtook. */
  void queued(MessageReference reference) {
    if (contains(reference.getMessageID())) {
      count(reference);
    }
  }

  /** Ends the charge for a message. False if it had none. */
  boolean release(long messageId) {
    return contains(messageId) && remove(messageId);
  }

  private synchronized void count(MessageReference reference) {
    Charge charge = charges.get(reference.getMessageID());
    if (charge != null && charge.inQueue == 0) {
      charge.inQueue = reference.getMessageMemoryEstimate();
      queuedMessages += 1;
      queuedBytes += charge.inQueue;
    }
  }

  private synchronized void add(long messageId, Charge charge) {
    remove(messageId);
    charges.put(messageId, charge);
    everAny = true;
    if (charge.tenant != null) {
      chargesByTenant.merge(charge.tenant, 1, Integer::sum);
    }
  }

  private synchronized boolean remove(long messageId) {
    Charge charge = charges.remove(messageId);
    if (charge == null) {
      return false;
    }
    lease.give(charge.leased);
    chargesByTenant.computeIfPresent(
        charge.tenant, (tenant, count) -> count == 1 ? null : count - 1);
    if (charge.inQueue > 0) {
      queuedMessages -= 1;
      queuedBytes -= charge.inQueue;
    }
    if (charge.isUnpaged) {
      unpagedMessages -= 1;
      unpagedBytes -= charge.encoded;
    }
    return true;
  }

  private static final class Charge {
    final @Nullable String tenant;
    final int leased;
    final int encoded;

    /** What the queue counts for it; 0 until it has joined. */
    int inQueue;

    boolean isUnpaged;

    Charge(@Nullable String tenant, Message message) {
      this.tenant = tenant;
      leased = message.getMemoryEstimate() + RECORD_BYTES;
      encoded = message.getEncodeSize();
    }
  }
}
