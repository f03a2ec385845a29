package sluice.agent.classic.adapter.order;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.ProducerId;
import org.jspecify.annotations.Nullable;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.Rank;
import sluice.spi.order.RankAssigner;
import sluice.spi.order.SortKey;
import sluice.spi.order.SortOrder;

/**
 * Holds, in order of rank, the messages of a queue or subscription that wait outside the broker's
 * cursor. It also remembers those that have left it but are not acknowledged yet. Guarded by the
 * sorted cursor, except where a method says otherwise.
 */
final class SortedBuffer {
  private final QueueTraits traits;
  private final MemoryLease lease;
  private final RankAssigner ranks;
  private final TreeMap<Rank, SortedEntry> waiting = new TreeMap<>();

  /** By id, until acknowledged: all of a queue's, and the stored ones of a subscription. */
  private final Map<MessageId, SortedEntry> known = new ConcurrentHashMap<>();

  private final ConcurrentLinkedQueue<MessageId> acknowledged = new ConcurrentLinkedQueue<>();

  /** Null for a subscription. */
  final @Nullable ProducerOrder producers;

  final QueueSchedule schedule;

  /** The same as {@link #waiting}, oldest first. Null until asked for. */
  private @Nullable TreeSet<SortedEntry> byArrival;

  private volatile int size;
  private int fromBacklog;
  private @Nullable ProducerId lastProducer;

  /** Creates a buffer. See {@link QueueSchedule} for {@code wake} and {@code dispatcher}. */
  SortedBuffer(
      QueueTraits traits, MemoryLease lease, Runnable wake, DispatchTrigger.Dispatcher dispatcher) {
    this.traits = traits;
    this.lease = lease;
    ranks = traits.sorter.newRanks();
    producers = traits.isQueue ? new ProducerOrder(known.values()) : null;
    schedule =
        new QueueSchedule(
            traits, traits.isQueue ? known.values() : waiting.values(), wake, dispatcher);
  }

  /** How many messages wait here. Any thread may ask. */
  int size() {
    return size;
  }

  /** Whether a message with that id is remembered here. Any thread may ask. */
  boolean knows(MessageId id) {
    return known.containsKey(id);
  }

  /** As {@link #knows}, but false for another copy that its producer has sent with the same id. */
  boolean knowsCopy(MessageId id) {
    SortedEntry entry = known.get(id);
    return entry != null && entry.id.getBrokerSequenceId() == id.getBrokerSequenceId();
  }

  /**
   * Whether nothing waits here, and nothing is in flight that the broker's own cursor could offer
   * again.
   */
  boolean isSpent() {
    forgetAcknowledged();
    return size == 0
        && (traits.isQueue
            ? known.values().stream().noneMatch(entry -> entry.ahead)
            : known.isEmpty());
  }

  boolean hasHeadOfBacklog() {
    return fromBacklog > 0;
  }

  int tenantCountOf(SortKey sortKey) {
    return ranks.tenantCountOf(sortKey);
  }

  Collection<SortedEntry> entries() {
    return waiting.values();
  }

  /** The entry after the given place, or the first. */
  @Nullable SortedEntry after(@Nullable Rank rank) {
    Map.Entry<Rank, SortedEntry> next =
        rank == null ? waiting.firstEntry() : waiting.higherEntry(rank);
    return next == null ? null : next.getValue();
  }

  /** The entry that arrived first. */
  @Nullable SortedEntry oldest() {
    if (byArrival == null) {
      byArrival =
          new TreeSet<>(
              Comparator.<SortedEntry>comparingLong(entry -> entry.arrivalMillis)
                  .thenComparingLong(entry -> entry.id.getBrokerSequenceId())
                  .thenComparingLong(entry -> entry.id.getProducerSequenceId())
                  .thenComparing(entry -> String.valueOf(entry.id.getProducerId())));
      byArrival.addAll(waiting.values());
    }
    return byArrival.isEmpty() ? null : byArrival.first();
  }

  /** Frees the index that {@link #oldest} keeps. */
  void forgetArrivalOrder() {
    byArrival = null;
  }

  /** The entry of a message that is not yet acknowledged. Any thread may ask. */
  @Nullable SortedEntry entryOf(MessageReference node) {
    return known.get(node.getMessageId());
  }

  @Nullable SortedEntry find(MessageReference node) {
    SortedEntry byId = node.getMessageId() == null ? null : known.get(node.getMessageId());
    if (byId != null) {
      return byId.waits ? byId : null;
    }
    return traits.readsStore
        ? null
        : waiting.values().stream().filter(entry -> entry.node == node).findFirst().orElse(null);
  }

  /** Adds a message. {@code charge} is the memory that was already leased for it. */
  SortedEntry add(MessageReference node, SortKey sortKey, long charge, boolean cameFromBacklog) {
    Rank rank = ranks.enter(sortKey, sortKey.tenant == null ? 0 : SortedEntry.ageNanosOf(node));
    SortedEntry entry = new SortedEntry(compactIdOf(node), node, traits, rank);
    entry.charge = charge;
    entry.fromBacklog = cameFromBacklog;
    entry.ahead = entry.stored && !cameFromBacklog;
    fromBacklog += cameFromBacklog ? 1 : 0;
    enqueue(entry);
    boolean isNew = (traits.isQueue || entry.stored) && known.putIfAbsent(entry.id, entry) == null;
    if (isNew && producers != null) {
      producers.waits(entry);
    }
    if (isNew || !traits.isQueue) {
      schedule.add(entry, sortKey);
    }
    return entry;
  }

  void addReturned(MessageReference node) {
    SortedEntry entry =
        enqueue(new SortedEntry(node.getMessageId(), node, traits, ranks.enterFirst()));
    if (entry.stored) {
      known.put(entry.id, entry);
    }
    schedule.addReturned(entry, node);
  }

  /**
   * The rank of a message that has left for the broker's own lists; it is given one if need be. Any
   * thread may call.
   */
  Rank rankOf(MessageReference node) {
    SortedEntry entry = known.get(node.getMessageId());
    if (entry == null) {
      Rank rank = ranks.enter(traits.sortKeyOf(node), SortedEntry.ageNanosOf(node));
      entry = new SortedEntry(node.getMessageId(), node, traits, rank);
      if (traits.isQueue || entry.stored) {
        known.put(entry.id, entry);
      }
      if (producers != null) {
        producers.waits(entry);
      } else {
        ranks.leave(entry.rank);
      }
    }
    return entry.rank;
  }

  /** Notes that a queue's consumer gave the message back. Any thread may call. */
  void cameBack(MessageReference node) {
    if (node.isDropped()) {
      return;
    }
    Rank unused = rankOf(node); // It has no entry if it left before the queue was sorted.
    SortedEntry entry = entryOf(node);
    if (entry != null && producers != null) {
      producers.waits(entry);
      schedule.addReturned(entry, node);
    }
  }

  /** Notes that a queue's message does not wait any more, at least for now. Any thread may call. */
  void gone(SortedEntry entry) {
    if (producers != null) {
      producers.gone(entry);
      schedule.remove(entry);
    }
  }

  /**
   * Removes an entry whose message the broker has taken. A queue's message keeps its rank, since it
   * may wait again or come back.
   */
  void handOver(SortedEntry entry) {
    dequeue(entry);
    if (!traits.isQueue || known.get(entry.id) != entry) {
      ranks.leave(entry.rank);
      entry.node = null;
    }
  }

  /** Swaps the ranks of two entries. */
  void swap(SortedEntry one, SortedEntry other) {
    Rank rank = one.rank;
    one.rank = other.rank;
    other.rank = rank;
    if (one.waits && other.waits) {
      waiting.put(one.rank, one);
      waiting.put(other.rank, other);
    }
  }

  /** As {@link #swap(SortedEntry, SortedEntry)}, for two that are on a queue's page. */
  void swap(MessageId one, MessageId other) {
    SortedEntry first = known.get(one);
    SortedEntry second = known.get(other);
    if (first != null && second != null && !first.waits && !second.waits) {
      swap(first, second);
    }
  }

  void discard(SortedEntry entry) {
    dequeue(entry);
    ranks.leave(entry.rank);
    if (traits.isQueue || entry.stored) {
      known.remove(entry.id, entry);
    }
    gone(entry);
    entry.release();
  }

  /**
   * Notes an acknowledgement. Any thread may call. It takes effect between two reads of the store,
   * never during one.
   */
  void acknowledged(MessageId id) {
    SortedEntry entry = known.get(id);
    if (entry != null) {
      acknowledged.add(id);
      gone(entry);
    }
  }

  void forgetAcknowledged() {
    for (MessageId id; (id = acknowledged.poll()) != null; ) {
      SortedEntry entry = known.remove(id);
      if (entry != null && entry.waits) {
        discard(entry);
      } else if (entry != null) {
        gone(entry);
        ranks.leave(entry.rank);
      }
    }
  }

  /**
   * Forgets the messages that the broker has taken. For when its cursor was rewound, and everything
   * in flight has come back.
   */
  void forgetHandedOver() {
    known.values().stream().filter(entry -> !entry.waits).forEach(this::gone);
    known.values().removeIf(entry -> !entry.waits);
    if (producers != null) {
      producers.rebuild();
    }
  }

  /** Gives every message its place under a new policy, in the order of their arrival. */
  void rankAgain(SortOrder order) {
    schedule.prepareFor(order);
    Set<SortedEntry> all = new HashSet<>(waiting.values());
    if (traits.isQueue) {
      all.addAll(known.values());
    }
    List<SortedEntry> inOrder = new ArrayList<>(all);

    inOrder.sort(Comparator.comparing(entry -> entry.rank, Rank.byArrival()));
    List<SortKey> sortKeys = new ArrayList<>(inOrder.size());
    for (SortedEntry entry : inOrder) {
      boolean unloaded = entry.node == null;
      MessageReference node = entry.load();
      sortKeys.add(node == null ? new SortKey(0, null, null, false, 0) : traits.sortKeyOf(node));
      if (unloaded) {
        entry.release();
      }
    }
    // Nothing below can fail, so a store that cannot be read leaves the old order whole.
    inOrder.forEach(entry -> ranks.leave(entry.rank));
    schedule.startOver(order);
    for (int i = 0; i < inOrder.size(); i++) {
      SortedEntry entry = inOrder.get(i);
      if (entry.waits) {
        waiting.remove(entry.rank);
      }
      if (!entry.rank.isFirst()) {
        entry.rank = ranks.enter(sortKeys.get(i), entry.ageNanos());
      }
      if (!entry.dispatched) {
        schedule.add(entry, sortKeys.get(i));
      }
      if (entry.waits) {
        waiting.put(entry.rank, entry);
      }
    }
  }

  private SortedEntry enqueue(SortedEntry entry) {
    entry.waits = true;
    waiting.put(entry.rank, entry);
    if (byArrival != null) {
      byArrival.add(entry);
    }
    size = waiting.size();
    return entry;
  }

  private void dequeue(SortedEntry entry) {
    if (entry.waits) {
      entry.waits = false;
      waiting.remove(entry.rank);
      if (!traits.isQueue) {
        schedule.remove(entry); // A queue's message goes on waiting on its page.
      }
      if (byArrival != null) {
        byArrival.remove(entry);
      }
      size = waiting.size();
      fromBacklog -= entry.fromBacklog ? 1 : 0;
      if (entry.charge > 0) {
        lease.give(entry.charge);
      }
    }
  }

  /**
   * Copies the id into less memory. Each message from the store has its own copy of its producer's
   * id, and of the text of both ids. A message that is not stored stays in memory, and so keeps its
   * id.
   */
  @SuppressWarnings("ReferenceEquality")
  private MessageId compactIdOf(MessageReference node) {
    MessageId id = node.getMessageId();
    ProducerId producer = id == null ? null : id.getProducerId();
    if (id == null || producer == null || !traits.isStored(node) || id.getTextView() != null) {
      return id == null ? new MessageId() : id;
    }
    if (producer != lastProducer && !producer.equals(lastProducer)) {
      lastProducer = producer;
    }
    MessageId small = new MessageId(lastProducer, id.getProducerSequenceId());
    small.setBrokerSequenceId(id.getBrokerSequenceId());
    return small;
  }
}
