package sluice.agent.artemis.adapter.order;

import static java.util.Objects.requireNonNull;
import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.lang.ref.WeakReference;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
import sluice.agent.artemis.adapter.AddressResolver;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.DiscardingQueues;
import sluice.agent.artemis.adapter.MessageAges;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.QueueTraits;
import sluice.agent.reflect.SideTable;
import sluice.spi.host.DetachAction;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;
import sluice.spi.host.Printable;
import sluice.spi.message.Client;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.Rank;
import sluice.spi.order.RankAssigner;
import sluice.spi.order.SortKey;
import sluice.spi.order.SortOrder;
import sluice.spi.order.UnrankedMessages;

/**
 * Keeps one Artemis queue's messages in the policy's order, within the broker's own priority lists.
 * Importance picks the list, and for {@code fair} the rank picks the place in it. In a scheduled
 * queue, a {@link QueueSchedule} takes the place of both. Its monitor is taken after the queue's.
 *
 * <p>Ranks are charged to the sort memory budget. When that has no room for a message's rank, the
 * message joins the tail of its list, and {@link UnrankedMessages} keeps later messages of its
 * tenant and group behind it.
 */
final class SortedQueue implements DetachAction {
  private static final SideTable<QueueImpl, SortedQueue> ALL =
      new SideTable<>(gone -> gone.lease.end());

  /** Roughly the heap that it takes to remember the place of a message that came back. */
  private static final int RETURN_BYTES = 192;

  /** Equal to no order that a sorter gives. */
  private static final SortOrder STALE =
      new SortOrder() {
        @Override
        public boolean needsSorting() {
          return true;
        }

        @Override
        public boolean sortsWithinLevel() {
          return false;
        }
      };

  final QueueSorter sorter;
  final PagedBacklog paged;
  final UnconfirmedMessages unconfirmed = new UnconfirmedMessages();

  /** Whether a bridge or a cluster connection takes from it. */
  volatile boolean isBridged;

  private final WeakReference<QueueImpl> owner;
  private final AddressResolver addresses;
  private final MessageAges ages;
  private final boolean sharesIndex;
  private final MessageFields fields = new MessageFields();
  private final MemoryLease lease = RUNTIME.lease(MemoryUse.SORTING);
  private final RankAssigner rankAssigner;
  private final UnrankedMessages unranked;

  /** By message id, until acknowledged, for those with a tenant or a group. */
  private final Map<Long, Rank> ranks = new ConcurrentHashMap<>();

  private final Map<Long, Rank> cameBack = new ConcurrentHashMap<>();

  /**
   * Those that were put in a chosen place, which in a fair queue is all with a rank. Some have left
   * for a consumer.
   */
  private final TreeMap<Rank, WeakReference<MessageReference>> placed = new TreeMap<>();

  private final AtomicBoolean looksAgain = new AtomicBoolean();
  private volatile @Nullable SortOrder sortedFor;
  private volatile boolean active;
  private volatile boolean saidLeftAlone;
  private final AtomicBoolean sortsAgain = new AtomicBoolean();

  /** Made when it is first needed. The second is the same while it is in use, and else null. */
  private @Nullable QueueSchedule madeSchedule;

  private volatile @Nullable QueueSchedule schedule;

  /** The unranked message that came back last, while it waits, and its level. */
  private WeakReference<MessageReference> lastReturned = new WeakReference<>(null);

  private int lastReturnedLevel;

  private SortedQueue(QueueImpl queue) {
    owner = new WeakReference<>(queue);
    sharesIndex = PriorityLists.shareIndex(queue);
    ActiveMQServer server = BrokerInternals.serverOf(queue);
    WildcardConfiguration wildcards = server.getConfiguration().getWildcardConfiguration();
    SimpleString address = queue.getAddress();
    boolean wild =
        address.contains(wildcards.getAnyWords()) || address.contains(wildcards.getSingleWord());
    addresses = new AddressResolver(queue, server);
    ages = MessageAges.of(server.getStorageManager());
    boolean toCluster = QueueTraits.forwardsToCluster(queue, server);
    isBridged =
        toCluster
            || server.getConfiguration().getBridgeConfigurations().stream()
                .anyMatch(bridge -> queue.getName().toString().equals(bridge.getQueueName()));
    sorter =
        RUNTIME.newSorter(
            wild || toCluster || addresses.isDivertTarget() ? null : addresses.current(), true);
    if (toCluster) {
      sorter.setOwner(new Client.Builder(queue.getName().toString()).peer(true).build());
    }
    rankAssigner = sorter.newRanks();
    unranked = rankAssigner.newUnranked(lease);
    paged = new PagedBacklog(lease, rankAssigner, sorter);
  }

  static @Nullable SortedQueue find(Queue queue) {
    return queue instanceof QueueImpl ? ALL.get((QueueImpl) queue) : null;
  }

  /**
   * Null if no policy ever sorted anything, or the queue is one of the broker's own and no
   * cluster's.
   */
  static @Nullable SortedQueue of(Queue queue) {
    SortedQueue known = find(queue);
    if (known != null
        || !RUNTIME.features().sorts()
        || !(queue instanceof QueueImpl)
        || (queue.isInternalQueue()
            && !QueueTraits.forwardsToCluster(
                queue, BrokerInternals.serverOf((QueueImpl) queue)))) {
      return known;
    }
    return ALL.put((QueueImpl) queue, null, new SortedQueue((QueueImpl) queue));
  }

  /**
   * Whether the policy ranks the queue's messages differently. First sorts the queue if it is not
   * in that policy's order yet.
   */
  boolean isActive(QueueImpl queue) {
    if (!isInOrder(queue) && !isLoading(queue)) {
      synchronized (queue) {
        sort(queue);
      }
    }
    return active;
  }

  /** The heap is fullest while the broker loads its journal, so the first sort waits for that. */
  private boolean isLoading(QueueImpl queue) {
    return sortedFor == null
        && queue.getConsumerCount() == 0
        && !BrokerInternals.serverOf(queue).isActive();
  }

  /** Whether {@link #isActive} has nothing to do. */
  boolean isInOrder(QueueImpl queue) {
    return sortOrderOf(queue) == sortedFor;
  }

  /**
   * With no policy, sorting once more restores the broker's own order in memory. The messages that
   * overtook the pages need {@link DepageHooks} until they or the pages have gone.
   */
  @Override
  public boolean handBack() {
    QueueImpl queue = owner.get();
    if (queue != null && !isActive(queue)) {
      queue.deliverAsync();
    }
    return queue == null
        || (!active
            && (paged.overtakers.queuedMessages() == 0 || !queue.getPagingStore().isPaging()));
  }

  /**
   * The writes that a page scan must wait for; null unless a scan is due. No scan may begin before
   * the sort that calls for it has ended.
   */
  @Nullable PendingWrites writesBeforeScan() {
    if (!paged.needsScan()) {
      return null;
    }
    synchronized (this) {
      return paged.writesBeforeScan();
    }
  }

  /** Null unless the queue is scheduled. Any thread may ask. */
  @Nullable QueueSchedule schedule() {
    return schedule;
  }

  /** Sorts the queue again in a second, to make up for a fault. */
  void sortAgainLater(QueueImpl queue) {
    if (sortsAgain.compareAndSet(false, true)) {
      AGENT.after(
          1000,
          () -> {
            sortsAgain.set(false);
            sortedFor = STALE;
            queue.deliverAsync();
          });
    }
  }

  /** How many messages with that key have a place in memory. */
  int countOf(SortKey key) {
    QueueSchedule scheduled = schedule;
    return scheduled != null ? scheduled.scheduler.countOf(key) : rankAssigner.tenantCountOf(key);
  }

  /** Whether the memory budget would let that much be read ahead now. */
  boolean hasRoomToReadAhead(int bytes) {
    boolean taken = lease.take(bytes, MemoryLease.Claim.READ_AHEAD);
    lease.give(taken ? bytes : 0);
    return taken;
  }

  boolean wasActive() {
    return active;
  }

  SortKey sortKeyOf(Message message) {
    return sortKeyOf(message, 0);
  }

  private synchronized SortKey sortKeyOf(Message message, int deliveries) {
    fields.lookAt(message, deliveries);
    try {
      return sorter.sortKeyOf(addresses.of(message), fields, groupOf(message));
    } finally {
      fields.lookAt(null, 0);
    }
  }

  /**
   * The sort key of a waiting message. A paged one is read without a copy, since it is soon
   * delivered, which decodes it in any case.
   */
  private SortKey sortKeyOfWaiting(MessageReference reference) {
    Message message = reference.getMessage();
    return sortKeyOf(reference.isPaged() ? message : StoredMessages.toRead(message));
  }

  /** The same, for policies that ask how often it was delivered. */
  private SortKey sortKeyAsDelivered(MessageReference reference) {
    return reference.getDeliveryCount() == 0
        ? sortKeyOfWaiting(reference)
        : sortKeyOf(reference.getMessage(), reference.getDeliveryCount());
  }

  /**
   * The values of one last-value key keep their order as a group does, since a bridge or a
   * federation may take them to a last-value queue.
   */
  private static @Nullable String groupOf(Message message) {
    SimpleString group = message.getGroupID();
    return Objects.toString(group != null ? group : message.getLastValueProperty(), null);
  }

  /**
   * Finds an arrival's level, and places it if its level alone does not say where. Returns the
   * level, or -1 if it is placed.
   */
  synchronized int arrive(QueueImpl queue, MessageReference reference) {
    paged.overtakers.queued(reference);
    if (!reference.isPaged()) {
      paged.arrivalOrder.stopExpecting(reference.getMessageID());
    }
    if (reference.isPaged()
        ? paged.arrivalOrder.keeps(reference)
        : !queue.isDurable() && paged.arrivalOrder.keepsUnpaged(reference)) {
      lookAgainLater(queue, ArrivalOrder.TIMEOUT_MILLIS);
      return -1;
    }
    return admit(queue, reference);
  }

  /** Places the messages that came early and need not wait any longer. */
  void placeEarlyOnes(QueueImpl queue) {
    if (paged.arrivalOrder.keepsAny()) {
      synchronized (queue) {
        placeEarlyOnes(queue, false);
      }
    }
  }

  /** As {@link #arrive}, for one that a consumer gave back or whose scheduled time has come. */
  synchronized int comeBack(QueueImpl queue, MessageReference reference) {
    PriorityLists.announceNext(PriorityLists.of(queue));
    paged.overtakers.queued(reference);
    QueueSchedule scheduled = schedule;
    if (scheduled != null) {
      scheduled.comeBack(reference);
      PriorityLists.of(queue).addHead(reference, QueueSchedule.LEVEL);
      return -1;
    }
    Rank rank = ranks.get(reference.getMessageID());
    if (rank != null) {
      return place(queue, reference, rank);
    }
    SortKey sortKey = sortKeyOf(reference.getMessage());
    if (sortKey.isPlain() || reference.getMessage().hasScheduledDeliveryTime()) {
      return enter(queue, reference, sortKey);
    }
    int level = unranked.returned(sortKey, reference.getMessageID());
    if (level < 0) {
      // It left before the queue was sorted, and must go ahead of the rest of its tenant or group.
      return SortKey.HIGHEST_LEVEL;
    }
    return requireNonNull(sortedFor).sortsWithinLevel()
        ? returnUnranked(queue, reference, level)
        : level;
  }

  /**
   * As {@link #comeBack}. Older versions sort such a message in by its id, which a transaction
   * makes older than its arrival; in a short list that can put it behind its successors. So it goes
   * among those that came back, ahead of the rest.
   */
  synchronized int comeBackInOrder(QueueImpl queue, MessageReference reference) {
    int level = comeBack(queue, reference);
    if (level < 0
        || PriorityLists.numbersArrivals()
        || requireNonNull(sortedFor).sortsWithinLevel()) {
      return level;
    }
    release(cameBack.remove(reference.getMessageID()));
    if (!lease.take(RETURN_BYTES, MemoryLease.Claim.SPARSE)) {
      return level;
    }
    Rank rank = Rank.numbered(level, reference.getMessageID());
    rank.leasedBytes = RETURN_BYTES;
    cameBack.put(reference.getMessageID(), rank);
    return insert(queue, reference, rank, waitingBefore(rank));
  }

  /** Equal for two messages of one level if they may swap places. */
  @Nullable Object standingOf(MessageReference reference) {
    QueueSchedule scheduled = schedule;
    if (scheduled != null) {
      QueueScheduler.Entry<?> entry = scheduled.entryOf(reference.getMessageID());
      return entry != null ? entry.standing() : sortKeyOfWaiting(reference);
    }
    Rank rank = ranks.get(reference.getMessageID());
    return rank == null ? null : rank.standing();
  }

  /**
   * Exchanges the ranks of a replaced message, which is about to be acknowledged, and the
   * replacement that has taken its place.
   */
  synchronized void swap(MessageReference replaced, MessageReference replacement) {
    QueueSchedule scheduled = schedule;
    if (scheduled != null) {
      scheduled.moveUp(replacement, replaced);
    }
    Rank ahead = ranks.get(replaced.getMessageID());
    Rank behind = ranks.get(replacement.getMessageID());
    if (ahead != null && behind != null) {
      ranks.put(replacement.getMessageID(), ahead);
      ranks.put(replaced.getMessageID(), behind);
      placed.remove(behind);
      placed.replace(ahead, new WeakReference<>(replacement));
    }
  }

  /** Notes that the message has left the lists. */
  void removed(MessageReference reference) {
    if (reference.isPaged() && paged.positions.any()) {
      Message message = reference.getMessage();
      paged.positions.count(sortKeyOf(message), -Overtakers.heapOf(message));
    }
    if (schedule != null && !PriorityLists.isWaiting(reference)) {
      unschedule(reference);
    }
    if (!unranked.isEmpty() && !ranks.containsKey(reference.getMessageID())) {
      synchronized (this) {
        unranked.removed(sortKeyOf(reference.getMessage()), reference.getMessageID());
        if (reference.equals(lastReturned.get())) {
          lastReturned.clear();
        }
      }
    }
  }

  /** Makes up for any way out of the queue that the counts of unranked messages have missed. */
  void forgetUnrankedIfEmpty(QueueImpl queue) {
    if (!unranked.isEmpty()) {
      synchronized (queue) {
        if (PriorityLists.of(queue).isEmpty() && queue.getDeliveringCount() == 0) {
          synchronized (this) {
            unranked.clear();
          }
        }
      }
    }
  }

  void acknowledged(MessageReference reference) {
    if (!unranked.isEmpty() && !ranks.containsKey(reference.getMessageID())) {
      synchronized (this) {
        unranked.acknowledged(sortKeyOf(reference.getMessage()), reference.getMessageID());
      }
    }
    forgetPlaceOf(reference);
    try {
      if (reference.isPaged() && active) {
        paged.cameOut(sortKeyOf(reference.getMessage()), reference.getMessageID());
      }
    } finally {
      paged.release(reference.getMessageID());
    }
  }

  /**
   * Releases the message's rank. A message in another list than its rank says would break both
   * lists when one is put behind it.
   */
  void forgetPlaceOf(MessageReference reference) {
    unschedule(reference);
    release(cameBack.isEmpty() ? null : cameBack.remove(reference.getMessageID()));
    release(ranks.isEmpty() ? null : ranks.remove(reference.getMessageID()));
  }

  private void unschedule(MessageReference reference) {
    QueueSchedule scheduled = schedule;
    if (scheduled != null && scheduled.entryOf(reference.getMessageID()) != null) {
      synchronized (this) {
        scheduled.remove(reference.getMessageID());
      }
    }
  }

  private void release(@Nullable Rank rank) {
    if (rank != null) {
      synchronized (this) {
        rankAssigner.leave(rank);
        placed.remove(rank);
        lease.give(rank.leasedBytes);
        rank.leasedBytes = 0;
      }
    }
  }

  private synchronized void placeEarlyOnes(QueueImpl queue, boolean all) {
    for (MessageReference early; (early = paged.arrivalOrder.release(all)) != null; ) {
      int level = SortKey.DEFAULT_LEVEL;
      try {
        PriorityLists.renumber(queue, early);
        level = admit(queue, early);
      } catch (RuntimeException | Error fault) {
        forgetPlaceOf(early);
        throw fault;
      } finally {
        if (level >= 0 && !PriorityLists.isWaiting(early)) {
          PriorityLists.of(queue).addTail(early, level);
        }
      }
    }
    if (paged.arrivalOrder.keepsAny()) {
      lookAgainLater(queue, ArrivalOrder.TIMEOUT_MILLIS);
    }
  }

  /** Makes the queue deliver again after that time, unless such a call is due already. */
  void lookAgainLater(QueueImpl queue, long millis) {
    if (looksAgain.compareAndSet(false, true)) {
      AGENT.after(
          millis,
          () -> {
            looksAgain.set(false);
            queue.deliverAsync();
          });
    }
  }

  private int admit(QueueImpl queue, MessageReference reference) {
    PriorityLists.announceNext(PriorityLists.of(queue));
    SortKey sortKey = sortKeyOfWaiting(reference);
    notePaged(reference, sortKey);
    noteIfReloaded(reference, sortKey);
    return enter(queue, reference, sortKey);
  }

  private void noteIfReloaded(MessageReference reference, SortKey sortKey) {
    if (isBridged && ages.cameUnseen(reference.getMessage())) {
      unconfirmed.reloaded(reference, sortKey);
    }
  }

  /**
   * A restart reads the journal before the pages, so a durable message counts as being in the pages
   * until it is acknowledged.
   */
  private void notePaged(MessageReference reference, SortKey sortKey) {
    if (reference.isPaged()
        && paged.positions.any()
        && !paged.overtakers.contains(reference.getMessageID())) {
      paged.positions.count(sortKey, Overtakers.heapOf(reference.getMessage()));
    }
    if (reference.isPaged() && !reference.isDurable()) {
      paged.cameOut(sortKey, reference.getMessageID());
    } else if (reference.isPaged() && !sortKey.isPlain()) {
      paged.isStillIn(sortKey, reference.getMessageID());
    }
  }

  private int enter(QueueImpl queue, MessageReference reference, SortKey sortKey) {
    QueueSchedule scheduled = schedule;
    if (scheduled != null) {
      scheduled.arrive(
          queue, reference, sortKey, paged.overtakers.contains(reference.getMessageID()));
      return QueueSchedule.LEVEL;
    }
    if (sortKey.isPlain()) {
      return sortKey.level;
    }
    long id = reference.getMessageID();
    boolean fair = requireNonNull(sortedFor).sortsWithinLevel();
    release(ranks.remove(id));
    int bytes = rankAssigner.bytesOf(sortKey);
    if (unranked.holds(sortKey) || !takeMemory(sortKey, id, bytes)) {
      int level = unranked.add(sortKey, id);
      if (fair) {
        PriorityLists.of(queue).addTail(reference, level);
      }
      return fair ? -1 : level;
    }
    Rank rank = rankAssigner.enter(sortKey, fair ? ages.nanosOf(reference.getMessage()) : 0);
    rank.leasedBytes = bytes;
    ranks.put(id, rank);
    if (!fair) {
      return rank.level;
    }
    MessageReference before = waitingBefore(rank);
    if (!unranked.isEmpty() && rankAssigner.opensRound(rank)) {
      // The unranked messages advance by one in each new round, or they could wait for ever.
      MessageReference next = PriorityLists.after(queue, before, rank.level);
      before = next != null ? next : before;
    }
    return insert(queue, reference, rank, before);
  }

  /**
   * Reserves sort memory for a rank. A message that has overtaken the pages was checked against the
   * budget then, so its claim counts as urgent.
   */
  private boolean takeMemory(SortKey sortKey, long messageId, int bytes) {
    MemoryLease.Claim claim =
        paged.overtakers.contains(messageId)
            ? MemoryLease.Claim.URGENT
            : sorter.claimOf(sortKey, rankAssigner.tenantCountOf(sortKey));
    boolean taken = lease.take(bytes, claim);
    if (!taken) {
      sorter.noteNoMemory(claim);
    }
    return taken;
  }

  /** Puts it ahead of the first unranked message that arrived after it. */
  private int returnUnranked(QueueImpl queue, MessageReference reference, int level) {
    long arrival = PriorityLists.arrivalOf(reference);
    MessageReference before = lastReturnedLevel == level ? lastReturned.get() : null;
    if (before != null
        && (!PriorityLists.isWaiting(before) || PriorityLists.arrivalOf(before) > arrival)) {
      before = null;
    }
    for (MessageReference next;
        (next = PriorityLists.after(queue, before, level)) != null
            && (ranks.containsKey(next.getMessageID())
                || PriorityLists.arrivalOf(next) < arrival); ) {
      before = next;
    }
    PriorityLists.addAfter(queue, before, reference, level);
    lastReturned = new WeakReference<>(reference);
    lastReturnedLevel = level;
    return -1;
  }

  private int place(QueueImpl queue, MessageReference reference, Rank rank) {
    return requireNonNull(sortedFor).sortsWithinLevel()
        ? insert(queue, reference, rank, waitingBefore(rank))
        : rank.level;
  }

  private int insert(
      QueueImpl queue, MessageReference reference, Rank rank, @Nullable MessageReference before) {
    placed.put(rank, new WeakReference<>(reference));
    PriorityLists.addAfter(queue, before, reference, rank.level);
    return -1;
  }

  private @Nullable MessageReference waitingBefore(Rank rank) {
    for (Map.Entry<Rank, WeakReference<MessageReference>> before;
        (before = placed.lowerEntry(rank)) != null && before.getKey().level == rank.level; ) {
      MessageReference reference = before.getValue().get();
      if (reference != null && PriorityLists.isWaiting(reference)) {
        return reference;
      }
      placed.remove(before.getKey());
    }
    return null;
  }

  private SortOrder sortOrderOf(QueueImpl queue) {
    SortOrder order = sorter.sortOrder();
    String type =
        sharesIndex
            ? "queue that was a mirror's target before the attach"
            : QueueTraits.dependsOnArrivalAs(queue);
    if (type != null && order.changesOrder() && !saidLeftAlone) {
      saidLeftAlone = true;
      LOG.leftAlone(
          type,
          "a "
              + type
              + " is not sorted, since its order decides what its consumers get (first seen on "
              + Printable.quoted(queue.getName().toString())
              + ")");
    }
    return type == null ? order : SortOrder.UNSORTED;
  }

  private synchronized void sort(QueueImpl queue) {
    SortOrder order = sortOrderOf(queue);
    if (order == sortedFor) {
      return;
    }
    placeEarlyOnes(queue, true);
    sortedFor = order;
    boolean isScheduled = order.isScheduled() && !DiscardingQueues.includes(queue);
    boolean sorts = isScheduled || order.needsSorting();
    if (!active && !sorts) {
      return;
    }
    if (isScheduled && madeSchedule == null) {
      madeSchedule = new QueueSchedule(queue, sorter, lease, this::sortKeyAsDelivered);
    }
    List<MessageReference> waiting = PriorityLists.merged(queue);
    if (active) {
      waiting.sort(Comparator.comparingLong(MessageReference::getMessageID));
    }
    ranks.values().forEach(this::release);
    ranks.clear();
    cameBack.values().forEach(this::release);
    cameBack.clear();
    unranked.clear();
    lastReturned.clear();
    if (madeSchedule != null) {
      madeSchedule.startOver();
    }
    schedule = isScheduled ? madeSchedule : null;
    queue.resetAllIterators();
    paged.becomeUnknown();
    PriorityLists.of(queue).clear();
    for (MessageReference reference : waiting) {
      enterAgain(queue, reference, sorts);
    }
    active = sorts;
    PagingHooks.SORTS.incrementAndGet();
    if (active) {
      AGENT.onDetach(this);
    }
  }

  /** Whatever fails, the message is not left outside the lists. */
  private void enterAgain(QueueImpl queue, MessageReference reference, boolean sorts) {
    int level = SortKey.DEFAULT_LEVEL;
    try {
      PriorityLists.renumber(queue, reference);
      if (sorts) {
        SortKey sortKey = sortKeyOfWaiting(reference);
        notePaged(reference, sortKey);
        noteIfReloaded(reference, sortKey);
        level = enter(queue, reference, sortKey);
      } else {
        level = Math.max(0, Math.min(reference.getMessage().getPriority(), SortKey.HIGHEST_LEVEL));
      }
    } catch (RuntimeException | Error fault) {
      forgetPlaceOf(reference);
      LOG.fault("sorting a queue", fault);
    }
    if (!PriorityLists.isWaiting(reference)) {
      PriorityLists.of(queue).addTail(reference, level);
    }
  }
}
