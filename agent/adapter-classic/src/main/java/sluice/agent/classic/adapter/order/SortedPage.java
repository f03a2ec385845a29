package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.cursors.PendingList;
import org.apache.activemq.broker.region.cursors.PendingNode;
import org.apache.activemq.command.MessageId;
import org.jspecify.annotations.Nullable;
import sluice.spi.order.Rank;

/**
 * A queue's list of messages that are paged in and wait for a consumer, in order of rank. It
 * replaces the broker's own list, and is written under the queue's dispatch lock.
 */
final class SortedPage implements PendingList {
  private final SortedBuffer buffer;
  private final UnlistedPageIns pageIns;
  private final ConcurrentSkipListMap<Rank, MessageReference> byRank =
      new ConcurrentSkipListMap<>();
  private final Map<MessageId, Rank> ranks = new ConcurrentHashMap<>();

  SortedPage(SortedBuffer buffer, UnlistedPageIns pageIns) {
    this.pageIns = pageIns;
    this.buffer = buffer;
  }

  int countAhead(Rank rank, int most) {
    int count = 0;
    for (Iterator<Rank> ahead = byRank.headMap(rank).keySet().iterator();
        count < most && ahead.hasNext();
        ahead.next()) {
      count++;
    }
    return count;
  }

  Rank rankOf(MessageReference message) {
    return requireNonNull(ranks.get(message.getMessageId()));
  }

  boolean hasBehind(Rank rank) {
    Map.Entry<Rank, MessageReference> last = byRank.lastEntry();
    return last != null && last.getKey().compareTo(rank) > 0;
  }

  /** Sorts the list again after ranks have changed. */
  void sortAgain() {
    Collection<MessageReference> all = values();
    clear();
    all.forEach(this::addMessageLast);
  }

  /** Returns null, since the broker has no use for the list node. */
  @Override
  public @Nullable PendingNode addMessageLast(MessageReference message) {
    Rank rank = buffer.rankOf(message);
    Rank before = ranks.put(message.getMessageId(), rank);
    if (before != null) {
      byRank.remove(before);
    }
    byRank.put(rank, message);
    pageIns.listed();
    return null;
  }

  @Override
  public @Nullable PendingNode addMessageFirst(MessageReference message) {
    return addMessageLast(message);
  }

  @Override
  public void addAll(@Nullable PendingList messages) {
    if (messages != null) {
      messages.forEach(this::addMessageLast);
    }
  }

  @Override
  public @Nullable PendingNode remove(MessageReference message) {
    Rank rank = ranks.remove(message.getMessageId());
    if (rank != null) {
      byRank.remove(rank);
    }
    return null;
  }

  @Override
  public Iterator<MessageReference> iterator() {
    Iterator<MessageReference> inOrder = byRank.values().iterator();
    return new Iterator<MessageReference>() {
      private @Nullable MessageReference last;

      @Override
      public boolean hasNext() {
        return inOrder.hasNext();
      }

      @Override
      public MessageReference next() {
        last = inOrder.next();
        return last;
      }

      @Override
      public void remove() {
        SortedPage.this.remove(requireNonNull(last));
      }
    };
  }

  @Override
  public boolean contains(@Nullable MessageReference message) {
    return message != null && ranks.containsKey(message.getMessageId());
  }

  @Override
  public @Nullable MessageReference get(MessageId id) {
    Rank rank = ranks.get(id);
    return rank == null ? null : byRank.get(rank);
  }

  @Override
  public Collection<MessageReference> values() {
    return new ArrayList<>(byRank.values());
  }

  @Override
  public int size() {
    return ranks.size();
  }

  @Override
  public boolean isEmpty() {
    return ranks.isEmpty();
  }

  @Override
  public long messageSize() {
    return byRank.values().stream().mapToLong(MessageReference::getSize).sum();
  }

  @Override
  public void clear() {
    ranks.clear();
    byRank.clear();
  }
}
