package sluice.agent.classic.adapter.order;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.ProducerId;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Bridges;

/**
 * Tracks whether a message in a sorted queue has an earlier one of the same producer still waiting.
 *
 * <p>A broker that checks a bridge's messages for duplicates keeps only each producer's highest
 * sequence number, and drops whatever comes later with a lower one. This broker cannot tell whether
 * the far one checks. So a bridge takes each producer's persistent messages in order, while local
 * consumers take them by importance. Its lock is innermost.
 */
final class ProducerOrder {
  /** For {@link SortedEntry#predecessor}: the message overtook none of its producer's. */
  static final long NONE = Long.MIN_VALUE;

  /** For {@link SortedEntry#predecessor}: the message overtook others of which nothing is known. */
  private static final long UNKNOWN = Long.MAX_VALUE;

  private static final int MOST_PRODUCERS = 1024;

  private final Collection<SortedEntry> known;

  /** The producers with persistent messages in the broker's own cursor, the backlog. */
  private final Map<ProducerId, Span> inBacklog = new HashMap<>();

  /** The same for their other messages, once a bridge is known for which those count. */
  private final Map<ProducerId, Span> transientInBacklog = new HashMap<>();

  /** Whether the backlog starts with messages that were not seen going in. */
  private boolean backlogStartsUnknown;

  private long oldestListed = Long.MAX_VALUE;

  /** The other waiting messages, by producer and sequence number. Null until a bridge asks. */
  private @Nullable Map<ProducerId, TreeMap<Long, SortedEntry>> waiting;

  /** Creates the tracker from a live view of the queue's entries. */
  ProducerOrder(Collection<SortedEntry> known) {
    this.known = known;
  }

  static void explain() {
    LOG.leftAlone(
        "producer order",
        "a network bridge gets each producer's persistent messages in the order in which they were"
            + " sent, since the far broker may drop overtaken ones as duplicates");
  }

  synchronized void enteredBacklog(MessageReference node) {
    if (node.isPersistent() || Bridges.anyChecksDuplicates()) {
      if (spansOf(node).size() >= MOST_PRODUCERS) {
        backlogIsUnknown();
      }
      MessageId id = node.getMessageId();
      long number = id.getProducerSequenceId();
      Span span = spansOf(node).computeIfAbsent(id.getProducerId(), producer -> new Span(number));
      span.last = number;
      span.messages++;
    }
  }

  synchronized void leftBacklog(MessageReference node) {
    MessageId id = node.getMessageId();
    Span span = spansOf(node).get(id.getProducerId());
    if (span != null && id.getProducerSequenceId() >= span.first) {
      backlogStartsUnknown &= !node.isPersistent();
      span.first = id.getProducerSequenceId() + 1;
      if (--span.messages == 0 || span.first > span.last) {
        spansOf(node).remove(id.getProducerId());
      }
    }
  }

  /** Notes that a persistent message was taken from that position in the {@link BacklogIds}. */
  synchronized void leftBacklogEarly(SortedEntry entry, long position) {
    entry.listedAt = position;
    Span span = inBacklog.get(entry.id.getProducerId());
    if (span != null && entry.id.getProducerSequenceId() >= span.first && --span.messages == 0) {
      inBacklog.remove(entry.id.getProducerId());
    }
  }

  /** Notes the position of the oldest message in the {@link BacklogIds}. */
  synchronized void listStartsAt(long position) {
    oldestListed = position;
  }

  private Map<ProducerId, Span> spansOf(MessageReference node) {
    return node.isPersistent() ? inBacklog : transientInBacklog;
  }

  synchronized void backlogIsUnknown() {
    inBacklog.clear();
    transientInBacklog.clear();
    backlogStartsUnknown = true;
  }

  synchronized void backlogIsEmpty() {
    inBacklog.clear();
    transientInBacklog.clear();
    backlogStartsUnknown = false;
  }

  /** Notes that the message bypassed the backlog. */
  synchronized void bypassedBacklog(SortedEntry entry) {
    Span span = inBacklog.get(entry.id.getProducerId());
    entry.predecessor = span != null ? span.last : backlogStartsUnknown ? UNKNOWN : NONE;
  }

  /** Notes that the message is new here, or that a consumer gave it back. */
  synchronized void waits(SortedEntry entry) {
    entry.dispatched = false;
    if (waiting != null) {
      waiting
          .computeIfAbsent(entry.id.getProducerId(), producer -> new TreeMap<>())
          .put(entry.id.getProducerSequenceId(), entry);
    }
  }

  /** Notes that the message was dispatched or removed. */
  synchronized void gone(SortedEntry entry) {
    entry.dispatched = true;
    if (waiting != null) {
      waiting.computeIfPresent(
          entry.id.getProducerId(),
          (producer, own) -> {
            own.remove(entry.id.getProducerSequenceId(), entry);
            return own.isEmpty() ? null : own;
          });
    }
  }

  /** Discards the index of waiting messages, after the queue's entries have changed unseen. */
  synchronized void rebuild() {
    waiting = null;
  }

  /**
   * Whether the backlog may still hold an earlier message of its producer. With {@code anyMode},
   * one that is not persistent counts too.
   */
  synchronized boolean followsOneInBacklog(SortedEntry entry, boolean anyMode) {
    Span others = anyMode ? transientInBacklog.get(entry.id.getProducerId()) : null;
    if (others != null && others.first < entry.id.getProducerSequenceId()) {
      return true;
    }
    if (entry.predecessor == NONE) {
      return entry.listedAt > oldestListed;
    }
    Span span = inBacklog.get(entry.id.getProducerId());
    return backlogStartsUnknown
        || (entry.predecessor != UNKNOWN && span != null && span.first <= entry.predecessor);
  }

  /** The waiting message that its producer sent just before it, outside the backlog. */
  synchronized @Nullable SortedEntry before(SortedEntry entry) {
    Map<ProducerId, TreeMap<Long, SortedEntry>> index = waiting;
    if (index == null) {
      index = new HashMap<>();
      waiting = index;
      known.stream().filter(each -> !each.dispatched).forEach(this::waits);
    }
    TreeMap<Long, SortedEntry> own = index.get(entry.id.getProducerId());
    Map.Entry<Long, SortedEntry> lower =
        own == null ? null : own.lowerEntry(entry.id.getProducerSequenceId());
    return lower == null ? null : lower.getValue();
  }

  /** The sequence numbers between which a producer's messages in the backlog lie. */
  private static final class Span {
    long first;
    long last;
    int messages;

    Span(long first) {
      this.first = first;
    }
  }
}
