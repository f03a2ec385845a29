package sluice.agent.classic.adapter.order;

import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.activemq.ActiveMQMessageAudit;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.cursors.AbstractPendingMessageCursor;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.apache.activemq.broker.region.cursors.StoreQueueCursor;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.usage.MemoryUsage;
import org.apache.activemq.usage.SystemUsage;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.host.DetachAction;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;
import sluice.spi.order.BacklogIndex;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.Rank;
import sluice.spi.order.SortKey;
import sluice.spi.order.SortOrder;

/**
 * A message cursor that gives out messages in order of rank. It replaces the broker's cursor, which
 * stays behind it as the <em>backlog</em>: first in, first out, on disk if need be.
 *
 * <p>A message that could overtake bypasses the backlog and goes into the {@link SortedBuffer}, if
 * there is memory for it and it passes none with the same sort key or group. The backlog's head
 * joins that buffer to be compared. The store is written as usual; when the backlog reads from it,
 * what the buffer has is skipped. Since the broker reaches every waiting message through this
 * cursor, its counts, browsers, purges and expiry see them all.
 */
final class SortedCursor extends ForwardingCursor {
  private static final int HEAD_MESSAGES = 32;
  private static final int HEAD_BYTES = 256 * 1024;
  private static final int SHORT_BUFFER = 1000;
  private static final int SMALL_BYTES = 2048;
  private static final int RESIDENT_MESSAGES = 200;
  private static final int LOOK_AHEAD = 64;
  private static final int TIGHT_MEMORY_PERCENT = 90;
  private static final int OLDEST_MEMORY_PERCENT = 5;
  private static final long READ_AHEAD_NANOS = SECONDS.toNanos(10);

  private static final Field STORED_PART =
      RequiredMembers.field(StoreQueueCursor.class, "persistent");

  /** The cursor whose backlog is reading the store on this thread. */
  private static final ThreadLocal<@Nullable SortedCursor> READING = new ThreadLocal<>();

  final SortedBuffer buffer;

  /** Null for a subscription. */
  final @Nullable SortedPage page;

  final QueueTraits traits;

  @SuppressWarnings("UnusedVariable")
  private final DetachAction undo;

  private final MemoryLease lease = RUNTIME.lease(MemoryUse.SORTING);
  private final BacklogIndex backlogIndex;
  private final DurableBacklogCount backlogCount;
  private final DeepBacklog deep;
  final UnlistedPageIns pageIns;

  /** Makes the queue or subscription dispatch again, on another thread. */
  private final Runnable wake;

  private final AtomicBoolean wakesAfterRemoval = new AtomicBoolean();

  /** Whether a consumer with room has passed over a message since nothing last waited. */
  private volatile boolean selective;

  /** How many the next iteration gives in order of arrival, before it goes by rank. */
  private int oldestDue;

  private long lastPulledMillis;
  private volatile @Nullable SortOrder sortedFor;
  private int skipped;
  private boolean holdsRecovered;

  /** Set after a rewind, when the backlog counts the store again only once it is next read. */
  private boolean rewound;

  /** Whether a subscription's backlog has read more messages than it counts. */
  private boolean stoppedEarly;

  // The state of the broker's iteration.
  private @Nullable Rank passed;
  private @Nullable SortedEntry current;
  private boolean handedOverSome;
  private boolean tookSomeToList;
  private boolean loadedOne;
  private boolean pagedInOldest;

  /** The id object of the message that the broker took last. */
  private @Nullable MessageId lastHandedOver;

  /** What a scheduled queue pages in; null to go by rank. */
  private @Nullable Deque<SortedEntry> chosen;

  /** Not null once a scheduled subscription's dispatch has asked for a message. */
  private @Nullable SubscriptionPass pass;

  /**
   * Wraps the broker's cursor. {@code undo} gives that back to the queue or subscription at a
   * detach; it is held here, and so lives as long as this cursor. See {@link QueueSchedule} for
   * {@code wake} and {@code dispatcher}.
   */
  SortedCursor(
      QueueTraits traits,
      AbstractPendingMessageCursor backlog,
      DetachAction undo,
      Runnable wake,
      DispatchTrigger.Dispatcher dispatcher) {
    super(backlog);
    this.wake = wake;
    this.undo = undo;
    AGENT.onDetach(undo);
    this.traits = traits;
    this.backlogIndex = traits.sorter.newBacklogIndex(lease);
    this.buffer = new SortedBuffer(traits, lease, wake, dispatcher);
    this.deep = new DeepBacklog(traits, backlog, buffer, backlogIndex, lease);
    this.backlogCount = new DurableBacklogCount(backlog);
    this.pageIns = new UnlistedPageIns(wake);
    this.page = traits.isQueue ? new SortedPage(buffer, pageIns) : null;
  }

  /**
   * Whether a message that the store offers is one that the reading cursor has already. The store
   * offers one again when it has lost its place.
   */
  static boolean skips(Message message) {
    SortedCursor cursor = READING.get();
    if (cursor == null) {
      return false;
    }
    boolean known =
        cursor.buffer.knows(message.getMessageId()) || cursor.deep.lists(message.getMessageId());
    if (known) {
      cursor.skipped++;
    } else if (!cursor.traits.isQueue) {
      cursor.backlogCount.reading(message);
    }
    return known;
  }

  QueueSorter sorter() {
    return traits.sorter;
  }

  /**
   * Finishes this cursor if the backlog can take over, and returns whether it can. A durable
   * subscription's backlog must be empty, since its store needs help with acknowledgements that
   * were out of order.
   */
  synchronized boolean retire() {
    if (!buffer.isSpent()
        || deep.size() > 0
        || (!traits.isQueue && traits.readsStore && (stoppedEarly || !backlog.isEmpty()))) {
      return false;
    }
    backlogIndex.emptied();
    lease.end();
    return true;
  }

  boolean isSortedFor(SortOrder order) {
    return sortedFor == order && !buffer.schedule.needsRestart();
  }

  /**
   * Sorts again for a new policy. It reads ahead in the backlog as far as there is memory, since
   * nothing is known of what that holds.
   */
  synchronized void sortFor(SortOrder order) {
    sortedFor = order;
    backlogIsUnknown();
    buffer.forgetAcknowledged();
    buffer.rankAgain(order);
    deep.startOver(order.sortsWithinLevel() || isScheduled());
    long deadline = System.nanoTime() + READ_AHEAD_NANOS;
    while (order.changesOrder()
        && pullWhateverTheMemory(true)
        && System.nanoTime() - deadline < 0) {}
    noteIfEmpty();
  }

  /**
   * Moves a few more messages from the backlog to the sorted buffer, and returns them; none if
   * there is no memory for them.
   */
  synchronized List<SortedEntry> readAhead() {
    List<SortedEntry> pulled = new ArrayList<>();
    pull(
        buffer.hasHeadOfBacklog() && (buffer.size() >= RESIDENT_MESSAGES || isMemoryTight()),
        pulled::add);
    return pulled;
  }

  /** Whether {@link #stepThroughDeepBacklog} is due. Any thread may ask. */
  boolean hasDeepBacklog() {
    return deep.isInUse();
  }

  /** See {@link DeepBacklog#step}. Not during an iteration. */
  synchronized void stepThroughDeepBacklog() {
    if (rewound || sortedFor == null) {
      return;
    }
    buffer.forgetAcknowledged();
    SortedCursor outer = startReading();
    try {
      int skippedBefore = skipped;
      if (deep.step() || skipped != skippedBefore) {
        wake.run();
      }
    } finally {
      READING.set(outer);
    }
    noteIfEmpty();
  }

  /** See {@link SortedDispatch#passedOver}. Any thread may call. */
  void passedOver() {
    if (!selective) {
      selective = true;
      if (!isEmpty()) {
        wake.run();
      }
    }
  }

  void wakeAfterNextRemoval() {
    wakesAfterRemoval.set(true);
  }

  /** Notes that a message was dispatched or dropped. Any thread may call. */
  void removedOne() {
    if (wakesAfterRemoval.get() && wakesAfterRemoval.getAndSet(false)) {
      wake.run();
    }
  }

  /** How many to page in, also if the queue's page is full or memory is short. */
  synchronized int dueFor(SortedPage page, int pageSize) {
    buffer.forgetAcknowledged();
    if (selective && page.isEmpty() && isEmpty()) {
      selective = false;
      buffer.forgetArrivalOrder();
    }
    oldestDue = selective && !isEmpty() ? oldestDueFor(page, pageSize) : 0;
    if (!isScheduled()) {
      return oldestDue + bestDueFor(page, pageSize);
    }
    return oldestDue > 0 || needsMoreOfBacklog() || !toPageIn(page, pageSize).isEmpty()
        ? pageSize
        : 0;
  }

  boolean isScheduled() {
    return buffer.schedule.isActive();
  }

  /**
   * Limits the iteration that has just begun to what the scheduler needs, and the oldest messages.
   * Otherwise messages that must wait would fill the page and the broker's memory.
   */
  synchronized void chooseForPageIn(SortedPage page, int pageSize) {
    if (needsMoreOfBacklog()) {
      boolean pulled = buffer.hasHeadOfBacklog() ? pull(true) : pullWhateverTheMemory(false);
      if (pulled) {
        wake.run();
      }
    }
    chosen = new ArrayDeque<>(toPageIn(page, pageSize));
  }

  /** Makes the queue read on in its backlog, since nothing before that can go. */
  void wakeIfBacklogRemains() {
    if (size() > buffer.size()) {
      wake.run();
    }
  }

  /** The scheduler needs the backlog's head; and what lies behind, if nothing else can go. */
  private boolean needsMoreOfBacklog() {
    return backlogMayHoldSome()
        && (!buffer.hasHeadOfBacklog() || (buffer.schedule.ranDry && !isMemoryTight()));
  }

  private List<SortedEntry> toPageIn(SortedPage page, int pageSize) {
    // Looking ahead costs as much for one message as for several, so it waits for a short page.
    boolean looksAhead =
        !isMemoryTight() && (page.size() < LOOK_AHEAD / 2 || !buffer.schedule.wanted.isEmpty());
    return buffer.schedule.toPageIn(looksAhead ? Math.min(LOOK_AHEAD, pageSize - page.size()) : 0);
  }

  /**
   * How many of the oldest messages to page in. The stock broker pages in the oldest, up to two
   * pages of them. A consumer that selects among those must still get them when more important
   * ones, which it does not take, fill the page.
   */
  private int oldestDueFor(SortedPage page, int pageSize) {
    SortedEntry oldest = buffer.oldest();
    long beforeMillis = oldest == null ? Long.MAX_VALUE : oldest.arrivalMillis;
    if (!buffer.hasHeadOfBacklog() && backlogMayHoldSome()) {
      beforeMillis = Math.min(beforeMillis, lastPulledMillis);
    }
    int older = 0;
    long olderBytes = 0;
    for (MessageReference node : page) {
      SortedEntry entry = buffer.entryOf(node);
      // One of the same millisecond may be the later one, and wait for what is not paged in.
      if (entry != null && entry.arrivalMillis < beforeMillis && !entry.awaitsBacklog) {
        older++;
        olderBytes += node.getSize();
      }
    }
    int due = Math.max(0, Math.min(2 * pageSize - older, (pageSize + 1) / 2));
    if (backlog.hasSpace() && !isMemoryTight()) {
      return due;
    }
    // More important messages fill the memory too. The oldest get a part of their own, and are
    // paged in one at a time.
    long ownBytes =
        backlog.getSystemUsage().getMemoryUsage().getLimit() / 100 * OLDEST_MEMORY_PERCENT;
    return olderBytes < ownBytes ? Math.min(1, due) : 0;
  }

  /**
   * How many to page in by rank. On a full page, or with short memory, it is only those that belong
   * ahead of some on the page.
   */
  private int bestDueFor(SortedPage page, int pageSize) {
    SortedEntry best = buffer.after(null);
    if (page.size() < pageSize && (best == null || best.node != null || !isMemoryTight())) {
      return size();
    }
    if (best == null || (page.size() >= pageSize && !page.hasBehind(best.rank))) {
      return 0;
    }
    boolean tight = isMemoryTight();
    int ahead = page.countAhead(best.rank, pageSize);
    int room = tight || page.size() >= pageSize * SortKey.LEVELS ? 1 - ahead : pageSize - ahead;
    int due = 0;
    for (SortedEntry entry = best;
        entry != null && due < room && (page.size() < pageSize || page.hasBehind(entry.rank));
        entry = buffer.after(entry.rank)) {
      due++;
    }
    return due;
  }

  @Override
  public synchronized boolean tryAddMessageLast(MessageReference node, long maxWait)
      throws Exception {
    buffer.forgetAcknowledged();
    noteIfEmpty();
    SortKey sortKey = traits.sortKeyOf(node);
    if (node == QueueMessageReference.NULL_MESSAGE) {
      // The answer to a pull. A backlog that holds only this calls itself empty.
      buffer.add(node, sortKey, 0, false);
      return true;
    }
    if (traits.isStored(node) && !traits.isQueue && backlogCount.countsIfRead(node, buffer)) {
      backlogIndex.added(sortKey, QueueTraits.numberOf(node));
      return true;
    }
    if (sortedFor != null
        && (backlogIndex.mayBypass(sortKey) || needsNoBacklog(node))
        && bypassesBacklog(node, sortKey)) {
      return true;
    }
    boolean added = BacklogOrder.addLast(backlog, node, maxWait);
    if (added) {
      backlogIndex.added(sortKey, QueueTraits.numberOf(node));
      if (buffer.producers != null) {
        buffer.producers.enteredBacklog(node);
      }
      if (traits.isStored(node)) {
        deep.entered(sortKey);
      }
    }
    return added;
  }

  /**
   * Returns a message to the head. A queue calls this only to count it. A durable subscription
   * gives back what its consumer left.
   */
  @Override
  public synchronized void addMessageFirst(MessageReference node) throws Exception {
    if (traits.isQueue) {
      backlog.addMessageFirst(node);
    } else {
      node.incrementReferenceCount();
      buffer.addReturned(node);
    }
  }

  @Override
  public synchronized void addRecoveredMessage(MessageReference node) throws Exception {
    holdsRecovered = true;
    backlog.addRecoveredMessage(node);
    backlogIndex.added(traits.sortKeyOf(node), QueueTraits.numberOf(node));
  }

  /**
   * Notes that the backlog may hold a retroactive consumer's messages, which may be persistent
   * without being in the store.
   */
  synchronized void mayHoldRecovered() {
    holdsRecovered = true;
  }

  @Override
  public synchronized void reset() {
    buffer.forgetAcknowledged();
    passed = null;
    chosen = null;
    pass = null;
    current = null;
    loadedOne = false;
    if (rewound) {
      pull(false);
    }
  }

  @Override
  public synchronized boolean hasNext() {
    return peek() != null;
  }

  @Override
  public synchronized @Nullable MessageReference next() {
    return offer(peek());
  }

  /**
   * As {@link #next}, for the dispatch of a scheduled subscription. Null if nothing can go now; a
   * wake then follows if anything waits.
   */
  synchronized @Nullable MessageReference nextScheduled() {
    try {
      pass = pass != null ? pass : new SubscriptionPass(buffer);
      passed = null;
      boolean isFirstOfPass = !handedOverSome;
      SortedEntry best = pass.next(isFirstOfPass || !isMemoryTight());
      if (best == null && backlogMayHoldSome() && backlog.hasSpace() && pull(true)) {
        wake.run(); // What could go may lie behind those that must wait.
      }
      return offer(best);
    } catch (RuntimeException | Error fault) {
      buffer.schedule.fail(fault);
      return next();
    }
  }

  /** The scheduler's entry for the message that the iteration is at, if it has one. */
  synchronized QueueScheduler.@Nullable Entry<?> currentScheduled() {
    return current == null ? null : current.scheduled;
  }

  private @Nullable MessageReference offer(@Nullable SortedEntry entry) {
    current = entry;
    MessageReference node = current == null ? null : current.node;
    if (node != null) {
      node.incrementReferenceCount();
    }
    return node;
  }

  @Override
  public synchronized void remove() {
    SortedEntry entry = current;
    current = null;
    if (entry != null && entry.node != null) {
      handedOverSome = true;
      lastHandedOver = entry.node.getMessageId();
      tookSomeToList |= traits.isQueue && !entry.node.isExpired();
      entry.node.decrementReferenceCount();
      buffer.handOver(entry);
      if (oldestDue > 0) {
        oldestDue--;
        pagedInOldest = true;
      }
    }
  }

  @Override
  public synchronized void release() {
    if (tookSomeToList) {
      tookSomeToList = false;
      pageIns.took();
    }
    current = null;
    handedOverSome = false;
    chosen = null;
    pass = null;
    oldestDue = 0;
    if (pagedInOldest) {
      pagedInOldest = false;
      wake.run(); // More may be due, and no acknowledgement comes if nobody takes these.
    }
  }

  /**
   * Removes the message unless it was just handed over. 5.x removes an expired message twice, and a
   * backlog on disk fails on one that it never had.
   */
  @Override
  @SuppressWarnings("ReferenceEquality") // An equal id may be that of a copy in the backlog.
  public synchronized void remove(MessageReference node) {
    SortedEntry entry = buffer.find(node);
    if (entry != null) {
      buffer.discard(entry);
    } else if (node.getMessageId() != lastHandedOver) {
      backlog.remove(node);
    }
  }

  @Override
  public synchronized List<MessageReference> remove(
      ConnectionContext context, Destination destination) throws Exception {
    discardIf(entry -> entry.stored && entry.region == destination);
    return backlog.remove(context, destination);
  }

  /**
   * Lists the least important messages first, since the broker picks from these what to discard at
   * a pending-message limit.
   */
  @Override
  @SuppressWarnings({"JdkObsolete", "NonApiType"}) // The broker's signature.
  public synchronized LinkedList<MessageReference> pageInList(int most) {
    pullHead();
    int lowest = buffer.entries().stream().mapToInt(entry -> entry.rank.level).min().orElse(0);
    LinkedList<MessageReference> candidates = new LinkedList<>();
    for (SortedEntry entry : buffer.entries()) {
      if (entry.rank.level == lowest && entry.node != null && candidates.size() < most) {
        entry.node.incrementReferenceCount();
        candidates.add(entry.node);
      }
    }
    if (candidates.size() < most) {
      candidates.addAll(backlog.pageInList(most - candidates.size()));
    }
    return candidates;
  }

  @Override
  public int size() {
    return buffer.size() + deep.size() + backlog.size();
  }

  @Override
  public boolean isEmpty() {
    return buffer.size() == 0 && deep.size() == 0 && backlog.isEmpty();
  }

  @Override
  public synchronized boolean isEmpty(Destination destination) {
    return deep.size() == 0
        && backlog.isEmpty(destination)
        && buffer.entries().stream().noneMatch(entry -> entry.region == destination);
  }

  @Override
  public boolean hasMessagesBufferedToDeliver() {
    return buffer.size() > 0 || deep.size() > 0 || backlog.hasMessagesBufferedToDeliver();
  }

  /**
   * The backlog's figure comes from the store, and so includes the stored messages in the sorted
   * buffer.
   */
  @Override
  public synchronized long messageSize() {
    return backlog.messageSize()
        + buffer.entries().stream()
            .mapToLong(
                entry ->
                    entry.stored || entry.node == null || entry.region == null
                        ? 0
                        : entry.node.getSize())
            .sum();
  }

  /**
   * False once memory is short. While this is true a queue stores messages concurrently with their
   * dispatch, and one that is not stored yet cannot be unloaded.
   */
  @Override
  @SuppressWarnings(
      "UnsynchronizedOverridesSynchronized") // Every send asks, and it reads only the backlog.
  public boolean isCacheEnabled() {
    return backlog.isCacheEnabled() && backlog.hasSpace();
  }

  /**
   * Discards the stored messages, since the backlog starts over in the store and will bring them
   * again.
   */
  @Override
  public synchronized void gc() {
    discardIf(entry -> entry.stored);
    deep.forget();
    sortedFor = null;
    backlog.gc();
    rewound = true;
  }

  @Override
  public synchronized void rebase() {
    SortedCursor outer = startReading();
    try {
      backlog.rebase();
      backlog.release();
    } finally {
      READING.set(outer);
    }
  }

  @Override
  public synchronized void stop() throws Exception {
    forget(entry -> entry.stored || traits.isQueue);
    backlog.stop();
  }

  @Override
  public synchronized void clear() {
    forget(entry -> true);
    backlog.clear();
    rewound = true;
  }

  @Override
  public synchronized void destroy() throws Exception {
    forget(entry -> true);
    backlog.destroy();
  }

  /**
   * Whether the message is small and consumers keep up, so that it would only come straight out of
   * the backlog again.
   */
  private boolean needsNoBacklog(MessageReference node) {
    return !rewound
        && buffer.size() < SHORT_BUFFER
        && !traits.isStored(node)
        && node.getSize() <= SMALL_BYTES
        && deep.size() == 0
        && backlog.isEmpty();
  }

  private boolean bypassesBacklog(MessageReference node, SortKey sortKey) {
    boolean stored = traits.isStored(node);
    if (!backlog.isStarted() && traits.readsStore) {
      return false;
    }
    MemoryLease.Claim claim = traits.sorter.claimOf(sortKey, buffer.tenantCountOf(sortKey));
    // Subscriptions share a message in memory, and only one of them could see it expire.
    boolean wantsUnloading =
        stored && (!backlog.hasSpace() || (!traits.isQueue && node.getExpiration() != 0));
    boolean unloads = wantsUnloading && traits.reader != null && SortedEntry.wasJustStored(node);
    boolean pinsMemory = stored ? wantsUnloading && !unloads : traits.spools;
    long charge = SortedEntry.BYTES + (pinsMemory ? node.getSize() : 0);
    if ((pinsMemory && (claim == MemoryLease.Claim.BULK ? !backlog.hasSpace() : isMemoryTight()))
        || !lease.take(charge, claim)) {
      traits.sorter.noteNoMemory(claim);
      return false;
    }
    if ((traits.isQueue || stored)
        && (buffer.knows(node.getMessageId()) || (stored && backlogMayHave(node)))) {
      lease.give(charge);
      return false;
    }
    node.incrementReferenceCount();
    SortedEntry entry = buffer.add(node, sortKey, charge, false);
    if (buffer.producers != null) {
      buffer.producers.bypassedBacklog(entry);
    }
    if (unloads) {
      entry.release();
    }
    return true;
  }

  /**
   * Whether the backlog may have read the message from the store before it was told of it. Its
   * audit then has the id; otherwise the audit gets it now.
   */
  private boolean backlogMayHave(MessageReference node) {
    // On 5.16 a queue's cursor has no audit itself; the part that reads the store has.
    PendingMessageCursor auditing =
        backlog instanceof StoreQueueCursor
            ? (PendingMessageCursor) RequiredMembers.read(STORED_PART, backlog)
            : backlog;
    ActiveMQMessageAudit audit = auditing.isEnableAudit() ? auditing.getMessageAudit() : null;
    return audit != null
        ? audit.isDuplicate(node.getMessageId())
        : !backlog.isCacheEnabled()
            && !(traits.storeWaitsForCursor && !node.getMessage().isRecievedByDFBridge());
  }

  /** The entry that the iteration comes to next, with its body. */
  private @Nullable SortedEntry peek() {
    if (current != null) {
      passed = pass != null && isScheduled() ? null : current.rank;
      if (current.borrowed) {
        current.release();
      }
      current = null;
    }
    while (true) {
      pullHead();
      SortedEntry entry =
          oldestDue > 0 && passed == null
              ? buffer.oldest()
              : chosen != null ? firstWaitingOf(chosen) : buffer.after(passed);
      if (entry == null || entry.node != null) {
        return entry;
      }
      if (loadedOne && isMemoryTight()) {
        return null; // The broker tries again when memory falls.
      }
      if (entry.load() != null) {
        loadedOne = true;
        return entry;
      }
      buffer.discard(entry);
    }
  }

  private static @Nullable SortedEntry firstWaitingOf(Deque<SortedEntry> entries) {
    while (!entries.isEmpty() && !entries.element().waits) {
      entries.remove();
    }
    return entries.peek();
  }

  private void pullHead() {
    if (buffer.hasHeadOfBacklog() || !backlogMayHoldSome()) {
      return;
    }
    if (oldestDue > 0) {
      pullWhateverTheMemory(false);
    } else {
      pull(false);
    }
  }

  /**
   * Pulls from the backlog even while memory is short, then one message at a time. The backlog by
   * itself does not read the store then, whatever fills the memory.
   */
  private boolean pullWhateverTheMemory(boolean readingAhead) {
    if (backlog.hasSpace() || (readingAhead && traits.reader == null)) {
      return pull(readingAhead);
    }
    int mark = backlog.getMemoryUsageHighWaterMark();
    int batch = backlog.getMaxBatchSize();
    backlog.setMemoryUsageHighWaterMark(Integer.MAX_VALUE);
    backlog.setMaxBatchSize(1);
    try {
      return pull(readingAhead);
    } finally {
      backlog.setMaxBatchSize(batch);
      backlog.setMemoryUsageHighWaterMark(mark);
    }
  }

  /**
   * Moves a few messages from the backlog to the sorted buffer. False if there were none, or the
   * memory for reading ahead is used up.
   */
  private boolean pull(boolean readingAhead) {
    return pull(readingAhead, entry -> {});
  }

  private boolean pull(boolean readingAhead, Consumer<SortedEntry> pulled) {
    SortedCursor outer = startReading();
    try {
      int skippedBefore;
      do {
        skippedBefore = skipped;
        boolean mayHaveSome = backlogMayHoldSome();
        rewound = false;
        if (mayHaveSome && (pullBatch(readingAhead, pulled) || pullListed(readingAhead, pulled))) {
          return true;
        }
      } while (skipped
          != skippedBefore); // A whole read of the store can be messages that bypassed the backlog.
      return false;
    } finally {
      READING.set(outer);
    }
  }

  private boolean pullListed(boolean readingAhead, Consumer<SortedEntry> each) {
    int before = buffer.size();
    Consumer<SortedEntry> noted = each.andThen(entry -> lastPulledMillis = entry.arrivalMillis);
    while (buffer.size() - before < HEAD_MESSAGES && deep.pullOldest(readingAhead, noted)) {}
    return buffer.size() > before;
  }

  /** While some messages are listed, which come first, it takes only those that are not stored. */
  private boolean pullBatch(boolean readingAhead, Consumer<SortedEntry> each) {
    int pulled = 0;
    try {
      backlog.reset();
      for (long bytes = 0;
          pulled < HEAD_MESSAGES && bytes < HEAD_BYTES && backlog.hasNext();
          pulled++) {
        MessageReference node = backlog.next();
        if (node == null) {
          break;
        }
        if (deep.size() > 0 && traits.isStored(node)) {
          node.decrementReferenceCount();
          break;
        }
        boolean unloads =
            readingAhead
                && traits.isStored(node)
                && traits.reader != null
                && !holdsRecovered
                && SortedEntry.hasReachedStore(node);
        long charge =
            !readingAhead
                ? 0
                : SortedEntry.BYTES + (unloads || !traits.spools ? 0 : node.getSize());
        if (readingAhead && !lease.take(charge, MemoryLease.Claim.BULK)) {
          node.decrementReferenceCount();
          break;
        }
        SortKey sortKey = traits.sortKeyOf(node);
        if (!traits.isQueue && traits.isStored(node) && !holdsRecovered) {
          backlogCount.taking(node);
        }
        backlog.remove();
        SortedEntry entry = buffer.add(node, sortKey, charge, true);
        each.accept(entry);
        if (node != QueueMessageReference.NULL_MESSAGE) {
          bytes += node.getSize();
          lastPulledMillis = entry.arrivalMillis;
          if (buffer.producers != null) {
            buffer.producers.leftBacklog(node);
          }
          if (traits.hasOneBacklog) {
            backlogIndex.removed(sortKey, QueueTraits.numberOf(node));
          }
        }
        if (unloads) {
          entry.release();
        }
      }
      stoppedEarly = !traits.isQueue && traits.readsStore && backlog.isEmpty() && backlog.hasNext();
      if (buffer.producers != null && deep.size() == 0 && backlog.isEmpty()) {
        buffer.producers.backlogIsEmpty();
      }
    } finally {
      backlog.release();
    }
    return pulled > 0;
  }

  private boolean backlogMayHoldSome() {
    return rewound || stoppedEarly || deep.size() > 0 || !backlog.isEmpty();
  }

  private @Nullable SortedCursor startReading() {
    SortedCursor outer = READING.get();
    READING.set(this);
    return outer;
  }

  private void noteIfEmpty() {
    if (!backlogMayHoldSome()) {
      backlogIndex.emptied();
      deep.emptied();
      if (buffer.producers != null) {
        buffer.producers.backlogIsEmpty();
      }
    }
  }

  private void backlogIsUnknown() {
    backlogIndex.holdsUnknown();
    if (buffer.producers != null) {
      buffer.producers.backlogIsUnknown();
    }
  }

  boolean isMemoryTight() {
    SystemUsage usage = backlog.getSystemUsage();
    MemoryUsage own = usage == null ? null : usage.getMemoryUsage();
    return own != null
        && (own.getPercentUsage() >= TIGHT_MEMORY_PERCENT
            || (own.getParent() != null
                && own.getParent().getPercentUsage() >= TIGHT_MEMORY_PERCENT));
  }

  private void forget(Predicate<SortedEntry> which) {
    discardIf(which);
    deep.forget();
    buffer.forgetHandedOver();
    backlogIndex.emptied();
    backlogIsUnknown();
    sortedFor = null;
  }

  private void discardIf(Predicate<SortedEntry> which) {
    for (SortedEntry entry : new ArrayList<>(buffer.entries())) {
      if (which.test(entry)) {
        buffer.discard(entry);
        if (entry.stored) {
          backlog.rollback(entry.id);
        }
      }
    }
  }
}
