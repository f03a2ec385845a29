package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.ProducerId;
import org.jspecify.annotations.Nullable;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.SortKey;

/**
 * The front part of a queue's backlog, as a list of message ids for each sort key. The broker's
 * cursor has read these messages, and the store still has them. An id takes a few bytes, so a key's
 * next message can be fetched from any depth. Each has a position, which rises in the order of the
 * backlog. Guarded by the sorted cursor.
 */
final class BacklogIds {
  // Roughly the heap that each of these takes; a list without its array and its key's name.
  private static final int LIST_BYTES = 320;
  private static final int PRODUCER_BYTES = 400;
  private static final int WORD_BYTES = 80;

  // The fields of a record.
  private static final int POSITION = 0;
  private static final int PRODUCER_AND_GROUPED = 1;
  private static final int PRODUCER_SEQUENCE = 2;
  private static final int BROKER_SEQUENCE = 3;

  private final MemoryLease lease;
  private final long mostBytes;

  /** The key that {@link #nextInTurn} gave longest ago comes first. */
  private final Map<SortKey, KeyList> byKey = new LinkedHashMap<>();

  private final TreeSet<KeyList> byFirst =
      new TreeSet<>(Comparator.comparingLong(this::positionOf));
  private final Map<ProducerId, Producer> producers = new HashMap<>();
  private final Map<Long, Producer> producersByNumber = new HashMap<>();
  private long producerNumbers;
  private long positions;
  private long bytes;
  private final AtomicInteger size = new AtomicInteger();

  /** The ids of one sort key. */
  static final class KeyList {
    final SortKey key;
    private final IdList ids = new IdList();

    private KeyList(SortKey key) {
      this.key = key;
    }

    private long fixedBytes() {
      return (long) LIST_BYTES + (key.tenant == null ? 0 : key.tenant.length());
    }
  }

  /** A producer that has listed messages. */
  private static final class Producer {
    final ProducerId id;
    final long number;

    /** A bit for the sequence number of each, in words of 64. */
    final Map<Long, Long> words = new HashMap<>(2);

    Producer(ProducerId id, long number) {
      this.id = id;
      this.number = number;
    }
  }

  BacklogIds(MemoryLease lease, long mostBytes) {
    this.lease = lease;
    this.mostBytes = mostBytes;
  }

  /** Any thread may ask. */
  int size() {
    return size.get();
  }

  int keys() {
    return byKey.size();
  }

  boolean contains(MessageId id) {
    Producer producer = size() == 0 ? null : producers.get(id.getProducerId());
    long sequence = id.getProducerSequenceId();
    return producer != null
        && (producer.words.getOrDefault(wordOf(sequence), 0L) & bitOf(sequence)) != 0;
  }

  /** False if there is no memory for it, or the id cannot be rebuilt from its numbers. */
  boolean add(MessageId id, SortKey sortKey) {
    if (id.getProducerId() == null || id.getTextView() != null || contains(id)) {
      return false;
    }
    long sequence = id.getProducerSequenceId();
    SortKey key = sortKey.withoutGroup();
    KeyList known = byKey.get(key);
    KeyList list = known != null ? known : new KeyList(key);
    Producer producer = producers.get(id.getProducerId());
    long more =
        (known == null ? list.fixedBytes() : 0)
            + (producer == null ? PRODUCER_BYTES : 0)
            + (producer == null || !producer.words.containsKey(wordOf(sequence)) ? WORD_BYTES : 0)
            + list.ids.capacityForMore()
            - list.ids.capacity();
    if (more <= 0) {
      free(-more);
    } else if (bytes + more <= mostBytes && lease.take(more, MemoryLease.Claim.SPARSE)) {
      bytes += more;
    } else {
      return false;
    }
    if (producer == null) {
      producer = new Producer(id.getProducerId(), ++producerNumbers);
      producers.put(producer.id, producer);
      producersByNumber.put(producer.number, producer);
    }
    producer.words.merge(wordOf(sequence), bitOf(sequence), (word, bit) -> word | bit);
    list.ids.add(
        ++positions,
        2 * producer.number + (sortKey.group == null ? 0 : 1),
        sequence,
        id.getBrokerSequenceId());
    if (known == null) {
      byKey.put(key, list);
      byFirst.add(list);
    }
    size.incrementAndGet();
    return true;
  }

  /** The list that has the backlog's first message. */
  @Nullable KeyList oldest() {
    return byFirst.isEmpty() ? null : byFirst.first();
  }

  /** Above all positions if nothing is listed. */
  long oldestPosition() {
    return byFirst.isEmpty() ? Long.MAX_VALUE : positionOf(byFirst.first());
  }

  /** That of the list's first message. */
  long positionOf(KeyList list) {
    return list.ids.first(POSITION);
  }

  /** Gives each list in turn. There must be one. */
  KeyList nextInTurn() {
    KeyList next = byKey.values().iterator().next();
    byKey.remove(next.key);
    byKey.put(next.key, next);
    return next;
  }

  /**
   * Whether the list has a message that may pass those of the other lists. One with a group may
   * not, since they may hold an earlier one of that group.
   */
  boolean mayOvertake(KeyList list) {
    return list.ids.size() > 0
        && list.key.canOvertake
        && list.key.tenant != null
        && list.ids.first(PRODUCER_AND_GROUPED) % 2 == 0;
  }

  MessageId firstOf(KeyList list) {
    MessageId id = new MessageId(producerOf(list).id, list.ids.first(PRODUCER_SEQUENCE));
    id.setBrokerSequenceId(list.ids.first(BROKER_SEQUENCE));
    return id;
  }

  void removeFirstOf(KeyList list) {
    forget(producerOf(list), list.ids.first(PRODUCER_SEQUENCE));
    byFirst.remove(list);
    int capacity = list.ids.capacity();
    list.ids.removeFirst();
    size.decrementAndGet();
    if (list.ids.size() > 0) {
      byFirst.add(list);
      free(capacity - list.ids.capacity());
    } else {
      byKey.remove(list.key);
      free(capacity + list.fixedBytes());
    }
  }

  /** Removes all ids, and passes each on. */
  void drainTo(Consumer<MessageId> each) {
    while (size() > 0) {
      KeyList list = requireNonNull(oldest());
      each.accept(firstOf(list));
      removeFirstOf(list);
    }
  }

  private Producer producerOf(KeyList list) {
    return requireNonNull(producersByNumber.get(list.ids.first(PRODUCER_AND_GROUPED) / 2));
  }

  private void forget(Producer producer, long sequence) {
    long bit = bitOf(sequence);
    if (producer.words.computeIfPresent(
            wordOf(sequence), (at, word) -> word == bit ? null : word & ~bit)
        == null) {
      free(WORD_BYTES);
    }
    if (producer.words.isEmpty()) {
      producers.remove(producer.id);
      producersByNumber.remove(producer.number);
      free(PRODUCER_BYTES);
    }
  }

  private void free(long count) {
    bytes -= count;
    lease.give(count);
  }

  private static long wordOf(long sequence) {
    return sequence >> 6;
  }

  private static long bitOf(long sequence) {
    return 1L << (sequence & 63);
  }
}
