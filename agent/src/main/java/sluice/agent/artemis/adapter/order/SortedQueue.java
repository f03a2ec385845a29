package sluice.agent.artemis.adapter.order;

import static java.util.Objects.requireNonNull;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.WildcardConfiguration;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.Addresses;
import sluice.agent.artemis.adapter.Internals;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.QueueTraits;
import sluice.agent.runtime.Leftovers;
import sluice.agent.runtime.SideTable;
import sluice.agent.runtime.Timers;
import sluice.enforcement.Sorter;
import sluice.enforcement.order.Kind;
import sluice.enforcement.order.Rank;
import sluice.enforcement.order.Ranking;
import sluice.policy.model.Importance;
import sluice.policy.model.Snapshot;
import sluice.policy.resolve.Spread;

/**
 * Places one queue's messages in the broker's own lists: importance picks the list, and for {@code
 * fair} the rank picks the place in it. Its monitor is taken after the queue's.
 */
final class SortedQueue implements Leftovers.Leftover {
  private static final SideTable<QueueImpl, SortedQueue> ALL =
      new SideTable<>(gone -> gone.paged.close());

  private static final Spread UNSORTED = Spread.ofAnyAddress(Snapshot.OFF);

  final Sorter sorter;
  final PagedBacklog paged;
  private final WeakReference<QueueImpl> owner;
  private final Addresses addresses;
  private final MessageFields fields = new MessageFields();
  private final Ranking ranking = new Ranking();

  /** By message id, until acknowledged, for those with a tenant or a group. */
  private final Map<Long, Rank> ranks = new ConcurrentHashMap<>();

  private final Map<Long, Rank> cameBack = new ConcurrentHashMap<>();

  /**
   * Those that were put in a chosen place, which in a fair queue is all. Some have left for a
   * consumer.
   */
  private final TreeMap<Rank, WeakReference<MessageReference>> placed = new TreeMap<>();

  private final AtomicBoolean looksAgain = new AtomicBoolean();
  private volatile @Nullable Spread sortedFor;
  private volatile boolean active;

  private SortedQueue(QueueImpl queue) {
    owner = new WeakReference<>(queue);
    ActiveMQServer server = Internals.serverOf(queue);
    WildcardConfiguration wildcards = server.getConfiguration().getWildcardConfiguration();
    SimpleString address = queue.getAddress();
    boolean wild =
        address.contains(wildcards.getAnyWords()) || address.contains(wildcards.getSingleWord());
    addresses = new Addresses(queue, server);
    sorter = Internals.ENFORCER.sorter(wild ? null : addresses.current(), true);
    paged = new PagedBacklog(ranking, sorter);
  }

  static @Nullable SortedQueue find(Queue queue) {
    return queue instanceof QueueImpl ? ALL.get((QueueImpl) queue) : null;
  }

  /** Null if no policy ever sorted anything, or the queue has never been an ordinary one. */
  static @Nullable SortedQueue of(Queue queue) {
    SortedQueue known = find(queue);
    if (known != null || !Internals.ENFORCER.snapshot().sorts || !QueueTraits.isOrdinary(queue)) {
      return known;
    }
    return ALL.put((QueueImpl) queue, null, new SortedQueue((QueueImpl) queue));
  }

  /**
   * Whether the policy tells the queue's messages apart, once the queue is in that policy's order.
   */
  boolean isActive(QueueImpl queue) {
    if (!isInOrder(queue)) {
      synchronized (queue) {
        sort(queue);
      }
    }
    return active;
  }

  /** Whether {@link #isActive} has nothing to do. */
  boolean isInOrder(QueueImpl queue) {
    return spreadOf(queue) == sortedFor;
  }

  /** With no policy, sorting once more restores the broker's own order. */
  @Override
  public boolean handBack() {
    QueueImpl queue = owner.get();
    if (queue != null && !isActive(queue)) {
      queue.deliverAsync();
    }
    return queue == null || !active;
  }

  /** Null unless a survey is due. None may begin before the sort that calls for it has ended. */
  @Nullable PendingWrites beforeSurvey() {
    if (!paged.needsSurvey()) {
      return null;
    }
    synchronized (this) {
      return paged.beforeSurvey();
    }
  }

  boolean wasActive() {
    return active;
  }

  synchronized Kind kindOf(Message message) {
    fields.lookAt(message, 0);
    try {
      return sorter.kindOf(
          addresses.of(message), fields, Objects.toString(message.getGroupID(), null));
    } finally {
      fields.lookAt(null, 0);
    }
  }

  /**
   * Finds an arrival's level, and places it if its level alone does not say where. Returns the
   * level, or -1 if it is placed.
   */
  synchronized int arrive(QueueImpl queue, MessageReference reference) {
    if (!reference.isPaged()) {
      paged.stragglers.stopExpecting(reference.getMessageID());
    }
    if (reference.isPaged()
        ? paged.stragglers.keeps(reference)
        : !queue.isDurable() && paged.stragglers.keepsUnpaged(reference)) {
      lookAgainLater(queue);
      return -1;
    }
    return admit(queue, reference);
  }

  /** Places the messages that came early and need not wait any longer. */
  void placeEarlyOnes(QueueImpl queue) {
    if (paged.stragglers.keepsAny()) {
      synchronized (queue) {
        placeEarlyOnes(queue, false);
      }
    }
  }

  /** As {@link #arrive}, for one that a consumer gave back or whose scheduled time has come. */
  synchronized int comeBack(QueueImpl queue, MessageReference reference) {
    Levels.announceNext(Levels.of(queue));
    Rank rank = ranks.get(reference.getMessageID());
    if (rank != null) {
      return place(queue, reference, rank);
    }
    Kind kind = kindOf(reference.getMessage());
    // One that left before the queue was sorted must still go ahead of the rest of its tenant or
    // group.
    return kind.isPlain() || reference.getMessage().hasScheduledDeliveryTime()
        ? enter(queue, reference, kind)
        : Importance.HIGHEST;
  }

  /**
   * As {@link #comeBack}. Older versions sort such a message in by its id, which a transaction
   * makes older than its arrival; in a short list that can put it behind its successors. So it goes
   * among those that came back, ahead of the rest.
   */
  synchronized int comeBackInOrder(QueueImpl queue, MessageReference reference) {
    int level = comeBack(queue, reference);
    if (level < 0 || Levels.numbersArrivals() || requireNonNull(sortedFor).fair) {
      return level;
    }
    Rank rank = Rank.numbered(level, reference.getMessageID());
    Optional.ofNullable(cameBack.put(reference.getMessageID(), rank)).ifPresent(placed::remove);
    return insert(queue, reference, rank);
  }

  /** Equal for two messages of one level if they may swap places. */
  @Nullable Object standingOf(MessageReference reference) {
    Rank rank = ranks.get(reference.getMessageID());
    return rank == null ? null : rank.standing();
  }

  /** The heir has taken the place of one that is about to be acknowledged. */
  synchronized void swap(MessageReference replaced, MessageReference heir) {
    Rank ahead = ranks.get(replaced.getMessageID());
    Rank behind = ranks.get(heir.getMessageID());
    if (ahead != null && behind != null) {
      ranks.put(heir.getMessageID(), ahead);
      ranks.put(replaced.getMessageID(), behind);
      placed.remove(behind);
      placed.replace(ahead, new WeakReference<>(heir));
    }
  }

  void acknowledged(MessageReference reference) {
    forgetPlaceOf(reference);
    paged.release(reference.getMessageID());
    if (reference.isPaged() && active) {
      paged.cameOut(kindOf(reference.getMessage()), reference.getMessageID());
    }
  }

  /**
   * A message in another list than its place says would break both lists when one is put behind it.
   */
  void forgetPlaceOf(MessageReference reference) {
    Rank returned = cameBack.isEmpty() ? null : cameBack.remove(reference.getMessageID());
    if (returned != null) {
      synchronized (this) {
        placed.remove(returned);
      }
    }
    Rank rank = ranks.isEmpty() ? null : ranks.remove(reference.getMessageID());
    if (rank != null) {
      synchronized (this) {
        ranking.leave(rank);
        placed.remove(rank);
      }
    }
  }

  private synchronized void placeEarlyOnes(QueueImpl queue, boolean all) {
    for (MessageReference early; (early = paged.stragglers.release(all)) != null; ) {
      int level = Importance.DEFAULT;
      try {
        Levels.renumber(queue, early);
        level = admit(queue, early);
      } catch (RuntimeException | Error fault) {
        forgetPlaceOf(early);
        throw fault;
      } finally {
        if (level >= 0 && !Levels.isWaiting(early)) {
          Levels.of(queue).addTail(early, level);
        }
      }
    }
    if (paged.stragglers.keepsAny()) {
      lookAgainLater(queue);
    }
  }

  private void lookAgainLater(QueueImpl queue) {
    if (looksAgain.compareAndSet(false, true)) {
      Timers.after(
          Stragglers.PATIENCE_MILLIS,
          () -> {
            looksAgain.set(false);
            queue.deliverAsync();
          });
    }
  }

  private int admit(QueueImpl queue, MessageReference reference) {
    Levels.announceNext(Levels.of(queue));
    Kind kind = kindOf(reference.getMessage());
    notePaged(reference, kind);
    return enter(queue, reference, kind);
  }

  /**
   * A restart reads the journal before the pages, so a durable message holds its kind in the pages
   * until it is acknowledged.
   */
  private void notePaged(MessageReference reference, Kind kind) {
    if (reference.isPaged() && !reference.isDurable()) {
      paged.cameOut(kind, reference.getMessageID());
    } else if (reference.isPaged() && !kind.isPlain()) {
      paged.isStillIn(kind, reference.getMessageID());
    }
  }

  private int enter(QueueImpl queue, MessageReference reference, Kind kind) {
    if (kind.isPlain()) {
      return kind.level;
    }
    Rank rank = ranking.enter(kind);
    Rank twin = ranks.put(reference.getMessageID(), rank);
    if (twin != null) {
      ranking.leave(twin);
      placed.remove(twin);
    }
    return place(queue, reference, rank);
  }

  private int place(QueueImpl queue, MessageReference reference, Rank rank) {
    return requireNonNull(sortedFor).fair ? insert(queue, reference, rank) : rank.level;
  }

  private int insert(QueueImpl queue, MessageReference reference, Rank rank) {
    MessageReference before = waitingBefore(rank);
    placed.put(rank, new WeakReference<>(reference));
    Levels.addAfter(queue, before, reference, rank.level);
    return -1;
  }

  private @Nullable MessageReference waitingBefore(Rank rank) {
    for (Map.Entry<Rank, WeakReference<MessageReference>> before;
        (before = placed.lowerEntry(rank)) != null && before.getKey().level == rank.level; ) {
      MessageReference reference = before.getValue().get();
      if (reference != null && Levels.isWaiting(reference)) {
        return reference;
      }
      placed.remove(before.getKey());
    }
    return null;
  }

  private Spread spreadOf(QueueImpl queue) {
    return QueueTraits.isOrdinary(queue) ? sorter.spread() : UNSORTED;
  }

  private synchronized void sort(QueueImpl queue) {
    Spread spread = spreadOf(queue);
    if (spread == sortedFor) {
      return;
    }
    placeEarlyOnes(queue, true);
    sortedFor = spread;
    if (!active && !spread.needsSorting()) {
      return;
    }
    List<MessageReference> waiting = Levels.copyOf(queue);
    waiting.sort(Comparator.comparingLong(MessageReference::getMessageID));
    List<Kind> kinds = new ArrayList<>(waiting.size());
    for (MessageReference reference : waiting) {
      kinds.add(
          spread.needsSorting()
              ? kindOf(reference.getMessage())
              : new Kind(reference.getMessage().getPriority(), null, null, false, 0));
    }
    if (kinds.stream().anyMatch(kind -> kind.level < 0 || kind.level > Importance.HIGHEST)) {
      throw new IllegalStateException("a priority is out of range");
    }
    // All that could fail is done, so no message is left outside the lists.
    ranks.values().forEach(ranking::leave);
    ranks.clear();
    cameBack.clear();
    placed.clear();
    queue.resetAllIterators();
    Levels.of(queue).clear();
    paged.becomeUnknown();
    for (int i = 0; i < waiting.size(); i++) {
      Levels.renumber(queue, waiting.get(i));
      notePaged(waiting.get(i), kinds.get(i));
      int level = enter(queue, waiting.get(i), kinds.get(i));
      if (level >= 0) {
        Levels.of(queue).addTail(waiting.get(i), level);
      }
    }
    active = spread.needsSorting();
    PagingHooks.SORTS.incrementAndGet();
    if (active) {
      Leftovers.add(this);
    }
  }
}
