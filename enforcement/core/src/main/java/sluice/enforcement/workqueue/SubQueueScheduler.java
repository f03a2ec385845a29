package sluice.enforcement.workqueue;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.TimerQueue;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.SortKey;

/**
 * Keeps one queue's waiting messages in sub-queues, by traffic class and key.
 *
 * <p>A {@link SubQueueSelection} takes the first message of the best of the {@link ReadySubQueues},
 * and asks {@link #admit}. What must wait is put out of the way: a whole sub-queue is parked at its
 * {@link Constraint}, and a single message is delayed, or kept behind its group. Each comes back by
 * a wake or a timer. Limits are still enforced by the gates; this only avoids offering them a
 * message that they would refuse.
 */
public final class SubQueueScheduler implements QueueScheduler<Object>, QueueReport.Source {
  /** Roughly the heap that one message takes, here and in its adapter's index. */
  private static final int MESSAGE_BYTES = 176;

  /** The same for a sub-queue with its tenant and a constraint, without its name. */
  private static final int SUB_QUEUE_BYTES = 1024;

  /** Puts any stamp below the number of a new message. */
  private static final long RETURNED = Long.MIN_VALUE;

  private static final long REPORT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long NO_TIMER = Long.MIN_VALUE;
  private static final long HELD_LATELY_NANOS = SECONDS.toNanos(1);

  final ReadySubQueues ready = new ReadySubQueues();
  final Constraints constraints;

  /** The selections that have passed over something, and so must hear of changes. */
  final Set<SubQueueSelection> selective = Collections.newSetFromMap(new WeakHashMap<>());

  private final QueueSorter sorter;
  private final MemoryLease lease;
  private final LongSupplier clock;
  private final TimerQueue timers;
  private final DispatchTrigger trigger;
  private final MessageGroups groups;
  private final QuietPeriods quietPeriods;
  private final Map<String, SubQueue> subQueues = new HashMap<>();
  private final TreeSet<ScheduledMessage> delayed = new TreeSet<>(ScheduledMessage.BY_DUE_TIME);

  /** The sub-queues whose first message will come under other rules as it gets older. */
  private final TreeSet<SubQueue> aging = new TreeSet<>(SubQueue::byAgingTime);

  /** The waiting messages that have failed; and when those from before a new sort were due. */
  private final Set<ScheduledMessage> failed = new HashSet<>();

  private Map<Long, Long> earlierDueNanos = new HashMap<>();

  private final AtomicLong timerNanos = new AtomicLong(NO_TIMER);
  private final RecentCount deliveries = new RecentCount();
  private @Nullable QueueReport report;
  private long numbers;
  private volatile boolean holds;
  private volatile long heldNanos;

  /**
   * Starts empty.
   *
   * @param limits gives those of the policy in force, without a lock
   * @param client the client in whose name the queue waits at rate limiters
   */
  public SubQueueScheduler(
      QueueSorter sorter,
      Supplier<SharedLimits> limits,
      MemoryLease lease,
      LongSupplier clock,
      TimerQueue timers,
      DispatchTrigger trigger,
      String client) {
    this.sorter = sorter;
    this.lease = lease;
    this.clock = clock;
    this.timers = timers;
    this.trigger = trigger;
    constraints = new Constraints(ready, limits, clock, trigger, client);
    groups = new MessageGroups(lease);
    quietPeriods = new QuietPeriods(lease);
    heldNanos = clock.getAsLong() - HELD_LATELY_NANOS;
  }

  @Override
  public synchronized int countOf(SortKey sortKey) {
    SubQueue known = subQueues.get(sortKey.tenant);
    return known == null ? 0 : known.size;
  }

  @Override
  public boolean hasRoomFor(SortKey sortKey) {
    int waiting = countOf(sortKey);
    MemoryLease.Claim claim = sorter.claimOf(sortKey, waiting);
    int bytes = MESSAGE_BYTES + (waiting == 0 ? SUB_QUEUE_BYTES : 0);
    if (!lease.take(bytes, claim)) {
      sorter.noteNoMemory(claim);
      return false;
    }
    lease.give(bytes);
    return true;
  }

  @Override
  public synchronized ScheduledMessage add(SortKey sortKey, Object message, long ageNanos) {
    ScheduledMessage entry = newEntry(sortKey, message, ageNanos, true);
    if (sortKey.group != null) {
      groups.add(entry, sortKey.group);
    }
    if (sortKey instanceof SubQueueKey && ((SubQueueKey) sortKey).quietKey != null) {
      SubQueueKey key = (SubQueueKey) sortKey;
      entry.quiet =
          quietPeriods.add(requireNonNull(key.quietKey), key.quietNanos, entry.arrivalNanos);
    }
    list(entry);
    return entry;
  }

  @Override
  public synchronized ScheduledMessage addReturned(
      SortKey sortKey, Object message, long ageNanos, long stamp, int failures) {
    ScheduledMessage entry = newEntry(sortKey, message, ageNanos, false);
    entry.order = RETURNED + Math.max(0, stamp);
    if (sortKey.group != null) {
      groups.add(entry, sortKey.group);
    }
    SubQueueRules rules = entry.subQueue.rules;
    CircuitBreaker breaker = entry.subQueue.breaker;
    if (failures == 0 || (breaker == null && rules.retryFrom == null)) {
      list(entry);
      return entry;
    }
    // Under a breaker a failed message must wait too, or it would be the only one ever tried.
    long waitNanos =
        rules.retryFrom != null
            ? requireNonNull(rules.retryFrom.retry).nanosAfter(failures)
            : requireNonNull(breaker).rule.probeNanos;
    Long earlier = earlierDueNanos.remove(entry.order);
    entry.dueNanos = earlier != null ? earlier : clock.getAsLong() + waitNanos;
    entry.hasFailed = true;
    failed.add(entry);
    if (breaker != null && breaker.isOpen()) {
      entry.state = ScheduledMessage.State.SET_ASIDE;
      breaker.setAside.add(entry);
    } else {
      delay(entry, entry.dueNanos);
    }
    return entry;
  }

  @Override
  public synchronized void remove(Entry<Object> entry) {
    ScheduledMessage message = (ScheduledMessage) entry;
    if (message.message == null) {
      return;
    }
    message.message = null;
    takeOut(message);
    ScheduledMessage follower = message.laterInGroup;
    groups.remove(message);
    listIfBehindGroup(follower);
    if (message.quiet != null) {
      quietPeriods.remove(message.quiet);
      message.quiet = null;
    }
    if (message.hasFailed) {
      failed.remove(message);
    }
    leave(message.subQueue);
    lease.give(MESSAGE_BYTES);
    if (subQueues.isEmpty()) {
      noteHeld(false, clock);
    }
  }

  @Override
  public synchronized void moveUp(Entry<Object> newer, Entry<Object> replaced) {
    ScheduledMessage moving = (ScheduledMessage) newer;
    ScheduledMessage ahead = (ScheduledMessage) replaced;
    if (moving.message != null
        && moving.subQueue == ahead.subQueue
        && moving.group == null
        && !moving.hasFailed
        && ahead.order >= 0
        && ahead.order < moving.order) {
      takeOut(moving);
      moving.order = ahead.order;
      list(moving);
    }
  }

  @Override
  public synchronized void startOver(Collection<Entry<Object>> all) {
    earlierDueNanos = new HashMap<>();
    failed.forEach(message -> earlierDueNanos.put(message.order, message.dueNanos));
    all.forEach(this::remove);
    ready.startOver();
    constraints.startOver();
  }

  @Override
  public Selection<Object> newSelection() {
    return new SubQueueSelection(this);
  }

  /**
   * Takes from the best sub-queues alike, but only the first message of one that may have to wait.
   */
  @Override
  public synchronized List<Object> upcoming(int most) {
    List<SubQueue> best = new ArrayList<>();
    for (ReadySubQueues.Band band : ready.bands()) {
      int enough = best.size() + most;
      for (Iterator<ReadySubQueues.Flow> flows = band.ready.iterator();
          best.size() < enough && flows.hasNext(); ) {
        for (Iterator<SubQueue> each = flows.next().ready.iterator();
            best.size() < enough && each.hasNext(); ) {
          best.add(each.next());
        }
      }
    }
    List<Object> messages = new ArrayList<>();
    for (SubQueue subQueue : best) {
      int each = subQueue.isLimited ? 1 : Math.max(1, most / best.size());
      if (each == 1) {
        messages.add(requireNonNull(requireNonNull(subQueue.head).message));
      } else {
        subQueue.listed.stream()
            .limit(each)
            .forEach(entry -> messages.add(requireNonNull(entry.message)));
      }
    }
    return messages.size() > most ? messages.subList(0, most) : messages;
  }

  @Override
  public boolean holdsSome() {
    return holds || clock.getAsLong() - heldNanos < HELD_LATELY_NANOS;
  }

  /** Making a report visits every sub-queue, so one serves for a moment. */
  @Override
  public synchronized QueueReport report() {
    long now = clock.getAsLong();
    if (report == null || now - report.nanos >= REPORT_NANOS) {
      report =
          new QueueReport(
              subQueues.values(), delayed, constraints.breakers(), deliveries.at(now), now);
    }
    return report;
  }

  synchronized @Nullable ScheduledDelivery dispatched(ScheduledMessage message, long bytes) {
    if (message.message == null) {
      return null;
    }
    long now = clock.getAsLong();
    SubQueue subQueue = message.subQueue;
    subQueue.constraints.forEach(constraint -> constraint.dispatched(now));
    if (message.quiet != null) {
      message.quiet.dispatched(now);
    }
    deliveries.add(now);
    subQueue.deliveries.add(now);
    double estimateNanos = ready.charge(subQueue, bytes);
    CircuitBreaker breaker = subQueue.breaker;
    return breaker == null && estimateNanos == 0
        ? null
        : new ScheduledDelivery(this, subQueue, breaker, estimateNanos, now);
  }

  /** Brings back all that has waited long enough, and returns the time. */
  long catchUp() {
    long now = clock.getAsLong();
    for (CircuitBreaker breaker : constraints.breakers()) {
      while (!breaker.setAside.isEmpty() && (!breaker.isOpen() || breaker.lacksProbe(now))) {
        ScheduledMessage message = breaker.setAside.iterator().next();
        takeOut(message);
        list(message);
      }
    }
    while (!delayed.isEmpty() && delayed.first().dueNanos - now <= 0) {
      ScheduledMessage message = delayed.first();
      takeOut(message);
      list(message);
    }
    while (!aging.isEmpty() && aging.first().agesAtNanos - now <= 0) {
      SubQueue from = aging.first();
      ScheduledMessage message = from.listed.first();
      takeOut(message);
      message.subQueue = join(requireNonNull(from.rules.older));
      leave(from);
      list(message);
    }
    constraints.releaseDue(now);
    return now;
  }

  /**
   * Whether a listed message of a ready sub-queue may go. If not, one of the two is put out of the
   * way.
   *
   * @param leadsGroup false if an earlier message of its group should go first
   */
  boolean admit(ScheduledMessage message, boolean leadsGroup, long nowNanos) {
    if (!leadsGroup) {
      takeOut(message);
      message.state = ScheduledMessage.State.BEHIND_GROUP;
      return false;
    }
    long quietNanos = message.quiet == null ? 0 : message.quiet.nanosLeft(nowNanos);
    if (quietNanos > 0) {
      takeOut(message);
      delay(message, nowNanos + quietNanos);
      return false;
    }
    return constraints.admit(message, nowNanos);
  }

  void listIfBehindGroup(@Nullable ScheduledMessage message) {
    if (message != null && message.state == ScheduledMessage.State.BEHIND_GROUP) {
      list(message);
    }
  }

  /** Lists a failed message for each open breaker that has no other to try. False if none had. */
  boolean offerProbe() {
    boolean offered = false;
    for (CircuitBreaker breaker : constraints.breakers()) {
      if (breaker.parked.isEmpty() && !breaker.setAside.isEmpty()) {
        ScheduledMessage message = breaker.setAside.iterator().next();
        takeOut(message);
        list(message);
        offered = true;
      }
    }
    return offered;
  }

  /** Has the trigger woken when the next message is due. A timer keeps the queue in memory. */
  void setTimer(long nowNanos) {
    noteHeld(constraints.anyParked() || !delayed.isEmpty(), () -> nowNanos);
    long waitNanos = constraints.nanosUntilRecheck(nowNanos);
    if (!delayed.isEmpty()) {
      waitNanos = Math.min(waitNanos, delayed.first().dueNanos - nowNanos);
    }
    if (!aging.isEmpty() && holds) {
      waitNanos = Math.min(waitNanos, aging.first().agesAtNanos - nowNanos);
    }
    if (waitNanos == Long.MAX_VALUE) {
      return;
    }
    long due = nowNanos + Math.min(waitNanos, Constraint.RECHECK_NANOS);
    long set = timerNanos.get();
    if (set == NO_TIMER || set - due > 0) {
      timerNanos.set(due);
      timers.set(
          due,
          () -> {
            if (timerNanos.compareAndSet(due, NO_TIMER)) {
              trigger.wake();
            }
          });
    }
  }

  private void noteHeld(boolean now, LongSupplier time) {
    if (holds != now) {
      heldNanos = time.getAsLong();
      holds = now;
    }
  }

  private ScheduledMessage newEntry(
      SortKey sortKey, Object message, long hereNanos, boolean isNew) {
    long ageNanos =
        hereNanos + (sortKey instanceof SubQueueKey ? ((SubQueueKey) sortKey).carriedAgeNanos : 0);
    SubQueueRules rules;
    long bytes = 0;
    if (sortKey instanceof SubQueueKey) {
      rules = ((SubQueueKey) sortKey).rules;
      bytes = ((SubQueueKey) sortKey).bytes;
    } else {
      // It could not be read, or the policy has just changed. Its gate still applies the limits.
      rules = new SubQueueRules();
      rules.level = sortKey.level;
    }
    // Ages are estimates, so a new message ages no sooner than the earlier ones of its kind.
    while (rules.older != null
        && ageNanos >= rules.olderFromNanos
        && !(isNew && subQueues.containsKey(rules.id()))) {
      rules = rules.older;
    }
    lease.force(MESSAGE_BYTES);
    return new ScheduledMessage(
        this, message, join(rules), ++numbers, clock.getAsLong() - ageNanos, bytes);
  }

  private SubQueue join(SubQueueRules rules) {
    SubQueue subQueue = subQueues.get(rules.id());
    if (subQueue == null) {
      subQueue = new SubQueue(rules, ++numbers, ready.join(rules), constraints.join(rules));
      subQueues.put(rules.id(), subQueue);
      lease.force(SUB_QUEUE_BYTES + rules.id().length());
    }
    subQueue.size++;
    return subQueue;
  }

  private void leave(SubQueue subQueue) {
    if (--subQueue.size == 0) {
      subQueues.remove(subQueue.rules.id());
      constraints.leave(subQueue);
      ready.leave(subQueue.flow);
      selective.forEach(selection -> selection.forget(subQueue));
      lease.give(SUB_QUEUE_BYTES + subQueue.rules.id().length());
    }
  }

  private void list(ScheduledMessage message) {
    SubQueue subQueue = message.subQueue;
    message.state = ScheduledMessage.State.LISTED;
    subQueue.listed.add(message);
    if (subQueue.head == null || ScheduledMessage.IN_ORDER.compare(message, subQueue.head) <= 0) {
      headChanged(subQueue);
    }
    if (!selective.isEmpty()) {
      selective.forEach(selection -> selection.listed(message));
    }
  }

  private void delay(ScheduledMessage message, long dueNanos) {
    message.state = ScheduledMessage.State.DELAYED;
    message.dueNanos = dueNanos;
    delayed.add(message);
  }

  private void takeOut(ScheduledMessage message) {
    SubQueue subQueue = message.subQueue;
    if (message.state == ScheduledMessage.State.LISTED) {
      boolean wasFirst = subQueue.head == message;
      subQueue.listed.remove(message);
      if (wasFirst) {
        headChanged(subQueue);
      }
      constraints.releaseNextAfter(subQueue);
    } else if (message.state == ScheduledMessage.State.DELAYED) {
      delayed.remove(message);
    } else if (message.state == ScheduledMessage.State.SET_ASIDE) {
      constraints.breakers().forEach(breaker -> breaker.setAside.remove(message));
    }
    message.state = ScheduledMessage.State.NOWHERE;
  }

  /** Moves a sub-queue to where its first message now puts it. */
  private void headChanged(SubQueue subQueue) {
    Constraint parkedAt = subQueue.parkedAt;
    if (parkedAt != null) {
      constraints.unpark(subQueue);
    } else if (subQueue.isReady) {
      ready.remove(subQueue);
    }
    if (subQueue.rules.older != null) {
      aging.remove(subQueue);
    }
    ScheduledMessage first = subQueue.listed.isEmpty() ? null : subQueue.listed.first();
    subQueue.head = first;
    if (first == null) {
      return;
    }
    subQueue.headOrder = first.order;
    if (subQueue.rules.older != null) {
      subQueue.agesAtNanos = first.arrivalNanos + subQueue.rules.olderFromNanos;
      aging.add(subQueue);
    }
    if (parkedAt != null) {
      constraints.park(subQueue, parkedAt);
    } else {
      ready.add(subQueue);
    }
  }
}
