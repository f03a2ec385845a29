package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.ProducerId;
import org.jspecify.annotations.Nullable;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.SortKey;

/**
 * The front part of a queue's backlog, as a list of message ids for each sort key. The broker's
 * cursor has read these messages, and the store still has them. An id takes a few bytes, so a key's
 * next message can be fetched from any depth. Guarded by the sorted cursor.
 */
final class BacklogIds {
  /** Roughly the heap that an empty list takes with its places here, without its key's name. */
  private static final int LIST_BYTES = 320;

  private static final int PRODUCER_BYTES = 256;

  // The fields of a record.
  private static final int POSITION = 0;
  private static final int PRODUCER_AND_GROUPED = 1;
  private static final int PRODUCER_SEQUENCE = 2;
  private static final int BROKER_SEQUENCE = 3;

  private final MemoryLease lease;

  /** The key that {@link #nextInTurn} gave longest ago comes first. */
  private final Map<SortKey, KeyList> byKey = new LinkedHashMap<>();

  private final TreeSet<KeyList> byFirst =
      new TreeSet<>(Comparator.comparingLong(list -> list.ids.first(POSITION)));
  private final List<ProducerId> producers = new ArrayList<>();
  private final Map<ProducerId, Integer> producerNumbers = new HashMap<>();
  private long positions;
  private volatile int size;

  /** The ids of one sort key. It is not empty. */
  static final class KeyList {
    final SortKey key;
    private final IdList ids = new IdList();

    private KeyList(SortKey key) {
      this.key = key;
    }

    private long fixedBytes() {
      return LIST_BYTES + (key.tenant == null ? 0 : key.tenant.length());
    }
  }

  BacklogIds(MemoryLease lease) {
    this.lease = lease;
  }

  /** Any thread may ask. */
  int size() {
    return size;
  }

  int keys() {
    return byKey.size();
  }

  /** False if there is no memory for it, or the id is not of the usual form. */
  boolean add(MessageId id, SortKey sortKey) {
    ProducerId producer = id.getProducerId();
    if (producer == null || id.getTextView() != null) {
      return false;
    }
    SortKey key = sortKey.withoutGroup();
    KeyList known = byKey.get(key);
    KeyList list = known != null ? known : new KeyList(key);
    Integer number = producerNumbers.get(producer);
    long more =
        (known == null ? list.fixedBytes() : 0)
            + (number == null ? PRODUCER_BYTES : 0)
            + list.ids.capacityForMore()
            - list.ids.capacity();
    if (more < 0) {
      lease.give(-more);
    } else if (more > 0 && !lease.take(more, MemoryLease.Claim.SPARSE)) {
      return false;
    }
    if (number == null) {
      number = producers.size();
      producers.add(producer);
      producerNumbers.put(producer, number);
    }
    list.ids.add(
        ++positions,
        2L * number + (sortKey.group == null ? 0 : 1),
        id.getProducerSequenceId(),
        id.getBrokerSequenceId());
    if (known == null) {
      byKey.put(key, list);
      byFirst.add(list);
    }
    size += 1;
    return true;
  }

  /** The list that has the backlog's first message. */
  @Nullable KeyList oldest() {
    return byFirst.isEmpty() ? null : byFirst.first();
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
    ProducerId producer = producers.get((int) (list.ids.first(PRODUCER_AND_GROUPED) / 2));
    MessageId id = new MessageId(producer, list.ids.first(PRODUCER_SEQUENCE));
    id.setBrokerSequenceId(list.ids.first(BROKER_SEQUENCE));
    return id;
  }

  void removeFirstOf(KeyList list) {
    byFirst.remove(list);
    list.ids.removeFirst();
    size -= 1;
    if (list.ids.size() > 0) {
      byFirst.add(list);
      return;
    }
    byKey.remove(list.key);
    lease.give(list.fixedBytes() + list.ids.capacity());
    if (size == 0) {
      lease.give((long) PRODUCER_BYTES * producers.size());
      producers.clear();
      producerNumbers.clear();
    }
  }

  /** Removes all ids, and passes each on. */
  void drainTo(Consumer<MessageId> each) {
    while (size > 0) {
      KeyList list = requireNonNull(oldest());
      each.accept(firstOf(list));
      removeFirstOf(list);
    }
  }
}
