package sluice.enforcement.permit;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.permit.HandlerCall.State;
import sluice.enforcement.schedule.LimiterChain;
import sluice.enforcement.schedule.TimerQueue;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.SchedulingSettings;
import sluice.spi.message.Address;

/**
 * Decides which listener calls run: {@code capacity.handlers} and every {@code limit.concurrent}.
 *
 * <p>A call takes all its permits at once or none, so one that waits blocks none that could go.
 * Time is counted as it is measured. Calls are admitted on the thread that frees a permit; while
 * any waits, a timer also checks the running ones, for those that are blocked or whose lease has
 * run out.
 *
 * <p>This object's lock is innermost. Only wakes and questions to a {@link HandlerCall.Holder} are
 * made under it.
 */
public final class HandlerScheduler {
  private static final long HURRIED_NANOS = SECONDS.toNanos(2);

  /**
   * The longest wait to get a lent permit back. The borrower may be waiting for a lock of the
   * lender's, in a way that looks like work.
   */
  private static final long RESUMED_NANOS = MILLISECONDS.toNanos(250);

  private static final long LOOK_NANOS = MILLISECONDS.toNanos(100);

  private final LongSupplier clock;
  private final TimerQueue timers;
  private final Runnable trafficSignal;
  private final PermitPool handlers = new PermitPool();
  private final Map<String, PermitPool> limitPools = new HashMap<>();
  private final AnticipatoryWait anticipation = new AnticipatoryWait();

  /** The waiting calls in order of arrival, including those that are only expected. */
  private final Set<HandlerCall> waiting = new LinkedHashSet<>();

  private final RunningCalls running = new RunningCalls();
  private PolicySnapshot snapshot = PolicySnapshot.OFF;
  private SchedulingSettings scheduling = SchedulingSettings.DEFAULT;
  private long callsEnded;
  private int mostWanted;
  private int cleanupSize;
  private boolean timerSet;
  private long timerNanos;

  /**
   * Starts with no limits.
   *
   * @param trafficSignal run for each call while {@code handlers} is {@code auto}; it must not
   *     block
   */
  public HandlerScheduler(LongSupplier clock, TimerQueue timers, Runnable trafficSignal) {
    this.trafficSignal = trafficSignal;
    this.clock = clock;
    this.timers = timers;
  }

  /** Running calls keep their permits, and waiting ones ask afresh. */
  public synchronized void adopt(PolicySnapshot next) {
    long now = clock.getAsLong();
    boolean keepsFound = findsHandlers();
    snapshot = next;
    if (!(keepsFound && findsHandlers())) {
      handlers.size = next.enforced ? next.capacity.handlers : 0;
    }
    for (HandlerCall call : new ArrayList<>(waiting)) {
      if (call.state != State.RESUMING) {
        remove(call, State.OUTDATED, now);
        call.wake.run();
      }
    }
    admit(now);
  }

  public synchronized void weigh(SchedulingSettings next) {
    scheduling = next;
  }

  /** Does nothing unless the file says {@code handlers: auto}. */
  public synchronized void resize(int size) {
    if (findsHandlers()) {
      handlers.size = size;
      admit(clock.getAsLong());
    }
  }

  /** How many calls may run at once; 0 for any number. */
  public synchronized int handlers() {
    return handlers.size;
  }

  /** What has happened since the last call. */
  public synchronized HandlerStatistics takeStatistics() {
    HandlerStatistics since =
        new HandlerStatistics(callsEnded, Math.max(mostWanted, handlers.members));
    callsEnded = 0;
    mostWanted = 0;
    return since;
  }

  /**
   * Asks for the permits of one listener call.
   *
   * @param wake run when the call need not wait any longer; it must not block
   */
  public synchronized HandlerCall ask(
      LimiterChain chain,
      List<ConcurrencyLimit> limits,
      Address address,
      HandlerCall.Holder holder,
      Runnable wake) {
    HandlerCall call = new HandlerCall(this, chain, address, holder, wake);
    if (chain.snapshot != snapshot) {
      call.state = State.OUTDATED;
      return call;
    }
    long now = clock.getAsLong();
    forgetUnused(now);
    double weight = scheduling.weight(chain.importance);
    call.claims = new PermitPool.Claim[limits.size() + (handlers.size == 0 ? 0 : 1)];
    for (int i = 0; i < limits.size(); i++) {
      ConcurrencyLimit limit = limits.get(i);
      PermitPool pool = limitPools.computeIfAbsent(limit.key, key -> new PermitPool());
      pool.size = limit.calls;
      call.claims[i] = pool.join(chain.importance, chain.client, weight, now);
    }
    if (handlers.size > 0) {
      call.handler = handlers.join(chain.importance, chain.client, weight, now);
      call.claims[limits.size()] = call.handler;
    }
    if (snapshot.capacity.findsHandlers) {
      mostWanted = Math.max(mostWanted, handlers.members);
      trafficSignal.run();
    }
    if (waiting.isEmpty() && hasRoom(call, now)) {
      start(call, now);
    } else {
      stopExpecting(call, now);
      waiting.add(call);
      admit(now);
    }
    return call;
  }

  synchronized void hurry(HandlerCall call) {
    if (call.mustWait() && !call.hurried) {
      long now = clock.getAsLong();
      call.hurried = true;
      call.dueNanos = now + HURRIED_NANOS;
      admit(now);
    }
  }

  synchronized void startNow(HandlerCall call) {
    if (call.mustWait()) {
      start(call, clock.getAsLong());
    }
  }

  synchronized void sending(HandlerCall call, Address to, @Nullable Address replyTo) {
    long now = clock.getAsLong();
    call.pendingRequests.sending(to, replyTo, now);
    if (!waiting.isEmpty()) {
      lookAt(now + PendingRequests.BRIEFLY_NANOS);
    }
  }

  synchronized void receiving(HandlerCall call) {
    long now = clock.getAsLong();
    call.pendingRequests.receiving(now);
    if (call.handler != null) {
      call.handler.giveBack(now);
    }
    admit(now);
  }

  synchronized void resume(HandlerCall call, boolean answered) {
    long now = clock.getAsLong();
    call.pendingRequests.back(answered, now);
    if (call.state == State.RUNNING && call.handler != null && !call.handler.isHeld()) {
      call.state = State.RESUMING;
      call.hurried = true;
      call.dueNanos = now + RESUMED_NANOS;
      waiting.add(call);
      admit(now);
    }
  }

  synchronized void end(HandlerCall call) {
    long now = clock.getAsLong();
    if (call.state == State.RUNNING) {
      callsEnded++;
      anticipation.earn(now - call.sinceNanos);
      long window = waiting.isEmpty() ? 0 : anticipation.windowNanos(call.firstClaim().gapNanos());
      if (window > 0) {
        expect(call, now + window, now);
      } else {
        remove(call, State.OVER, now);
      }
    } else if (call.mustWait()) {
      remove(call, State.OVER, now);
    }
    admit(now);
  }

  private boolean findsHandlers() {
    return snapshot.enforced && snapshot.capacity.findsHandlers;
  }

  private void expect(HandlerCall call, long dueNanos, long now) {
    running.remove(call);
    for (PermitPool.Claim claim : call.claims) {
      claim.giveBack(now);
    }
    call.state = State.EXPECTED;
    call.sinceNanos = now;
    call.dueNanos = dueNanos;
    waiting.add(call);
  }

  /** Lets a new call replace an expected one of the same client and importance. */
  private void stopExpecting(HandlerCall arrival, long now) {
    for (HandlerCall call : waiting) {
      if (call.state == State.EXPECTED
          && call.chain.importance == arrival.chain.importance
          && call.chain.client.equals(arrival.chain.client)) {
        call.firstClaim().noteGap(now - call.sinceNanos);
        endExpectation(call, true, now);
        return;
      }
    }
  }

  private void endExpectation(HandlerCall call, boolean cameBack, long now) {
    if (call.keptOthersWaiting) {
      anticipation.spend(now - call.sinceNanos, cameBack);
    }
    remove(call, State.OVER, now);
  }

  /**
   * Starts all that can start. An expected call that would be next keeps its permits from the rest.
   */
  private void admit(long now) {
    if (waiting.isEmpty()) {
      return;
    }
    List<HandlerCall> reserved = new ArrayList<>(1);
    for (HandlerCall best; (best = best(reserved, now)) != null; ) {
      if (best.state == State.EXPECTED) {
        reserved.add(best);
        Stream.of(best.claims).forEach(claim -> claim.pool().taken++);
      } else {
        start(best, now);
        best.wake.run();
      }
    }
    boolean anyWaits = waiting.stream().anyMatch(HandlerCall::mustWait);
    for (HandlerCall call : reserved) {
      Stream.of(call.claims).forEach(claim -> claim.pool().taken--);
      call.keptOthersWaiting |= anyWaits;
    }
    if (!waiting.isEmpty()) {
      lookAt(now + nanosToNextLook(now));
    }
  }

  /** Each limit puts forward its own best, and the shares of the handlers decide among those. */
  private @Nullable HandlerCall best(List<HandlerCall> reserved, long now) {
    Map<PermitPool, HandlerCall> nominees = new LinkedHashMap<>();
    boolean strict = snapshot.scheduling.strict;
    for (HandlerCall call : waiting) {
      if (call.state == State.EXPECTED && (reserved.contains(call) || now - call.dueNanos >= 0)) {
        continue;
      }
      if (call.hurried && now - call.dueNanos >= 0) {
        return call;
      }
      if (hasRoom(call, now)) {
        if (call.hurried) {
          return call;
        }
        nominees.merge(
            call.firstClaim().pool(),
            call,
            (earlier, later) ->
                later.firstClaim().beats(earlier.firstClaim(), strict) ? later : earlier);
      }
    }
    HandlerCall best = null;
    for (HandlerCall call : nominees.values()) {
      if (best == null
          || ((call.handler != null && best.handler != null)
              ? call.handler.beats(best.handler, strict)
              : call.chain.importance > best.chain.importance)) {
        best = call;
      }
    }
    return best;
  }

  private boolean hasRoom(HandlerCall call, long now) {
    if (call.handler != null && !handlers.hasRoom()) {
      return false;
    }
    for (PermitPool.Claim claim : call.claims) {
      if (!claim.isHeld() && !claim.pool().hasRoom() && !mayBorrow(call, claim.pool(), now)) {
        return false;
      }
    }
    return true;
  }

  /** A request or a reply may use the permit of a call that waits for it, or neither would end. */
  private boolean mayBorrow(HandlerCall call, PermitPool pool, long now) {
    int lenders = 0;
    boolean awaited = false;
    for (HandlerCall other : running) {
      if (call.state == State.WAITING
          && other.pendingRequests.awaitsOthers(now)
          && other.holds(pool)) {
        lenders++;
        awaited |= other.pendingRequests.concerns(call.address, call.holder.replyTo());
      }
    }
    return awaited && pool.taken - lenders < pool.size;
  }

  private void start(HandlerCall call, long now) {
    stopWaiting(call);
    for (PermitPool.Claim claim : call.claims) {
      claim.take(now);
    }
    call.sinceNanos = now;
    call.hurried = false;
    running.add(call);
    call.state = State.RUNNING;
  }

  private void remove(HandlerCall call, State last, long now) {
    stopWaiting(call);
    running.remove(call);
    for (PermitPool.Claim claim : call.claims) {
      claim.leave(now);
    }
    call.state = last;
  }

  private void stopWaiting(HandlerCall call) {
    if (!waiting.isEmpty()) { // An object's first hash code is a slow call into the JVM.
      waiting.remove(call);
    }
  }

  private long nanosToNextLook(long now) {
    long soonest = LOOK_NANOS;
    for (HandlerCall call : waiting) {
      if (call.hurried || call.state == State.EXPECTED) {
        soonest = Math.min(soonest, call.dueNanos - now);
      }
    }
    for (HandlerCall call : running) {
      boolean lent =
          call.handler == null ? call.pendingRequests.awaitsOthers(now) : !call.handler.isHeld();
      if (!lent && call.pendingRequests.mayStallSoon()) {
        soonest = Math.min(soonest, PendingRequests.BRIEFLY_NANOS);
      }
    }
    return Math.max(1, soonest);
  }

  private void lookAt(long dueNanos) {
    if (!timerSet || dueNanos - timerNanos < 0) {
      timerSet = true;
      timerNanos = dueNanos;
      timers.set(dueNanos, () -> look(dueNanos));
    }
  }

  private synchronized void look(long dueNanos) {
    if (!timerSet || timerNanos != dueNanos) {
      return;
    }
    timerSet = false;
    long now = clock.getAsLong();

    for (HandlerCall call : new ArrayList<>(waiting)) {

      if (call.state == State.EXPECTED && now - call.dueNanos >= 0) {
        endExpectation(call, false, now);
      }
    }
    endLapsed(now);
    for (HandlerCall call : running) {
      if (call.state == State.RUNNING) {
        lendOrTakeBack(call, now);
      }
    }
    admit(now);
  }

  /**
   * A thread that waited outside JMS cannot be stopped when it goes on, so it just counts again.
   */
  private static void lendOrTakeBack(HandlerCall call, long now) {
    boolean parked = call.holder.isParked();
    call.pendingRequests.look(parked, now);
    if (call.handler != null && call.pendingRequests.needsNoHandler(now)) {
      call.handler.giveBack(now);
    } else if (call.handler != null && !parked && call.pendingRequests.isWorking()) {
      call.handler.take(now);
    }
  }

  private void endLapsed(long now) {
    for (HandlerCall call : running.copy()) {
      if (call.state == State.RUNNING && call.holder.hasLapsed(now)) {
        remove(call, State.OVER, now);
      }
    }
  }

  /**
   * Cleans up now and then: a limit can have any number of keys, and a thread can end while it is
   * handling a message.
   */
  private void forgetUnused(long now) {
    if (limitPools.size() + running.size() > cleanupSize) {
      endLapsed(now);
      limitPools.values().removeIf(pool -> pool.members == 0);
      cleanupSize = 1024 + 2 * (limitPools.size() + running.size());
    }
  }
}
