package sluice.enforcement;

import static sluice.enforcement.schedule.Waiter.FLOOD_BACKLOG;
import static sluice.enforcement.schedule.Waiter.PROMPT_NANOS;

import java.lang.ref.WeakReference;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.permit.HandlerCall;
import sluice.enforcement.schedule.Reservation;
import sluice.enforcement.schedule.Waiter;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

/**
 * Applies rate limits and concurrency limits to one thread of an application, whichever producers
 * and consumers it uses. Nothing here blocks: a refusal is followed by a wake.
 */
public final class CallerGate {
  private static final int REMEMBERED_CLIENTS = 8;

  private final Enforcer enforcer;
  private final Runnable wake;
  private final Waiter waiter;

  /** The classifiers of the most recent clients, for each operation. */
  private final Map<Operation, @Nullable ClassifierCache[]> classifiers =
      new EnumMap<>(Operation.class);

  private int clientsSeen;
  private boolean waiting;
  private long freedNanos;

  // For reports: its latest wait. A call is held weakly, since it refers to the host's objects.
  private WaitStatus.@Nullable Source statusSource;
  private volatile @Nullable TrafficClass refused;
  private volatile @Nullable WeakReference<HandlerCall> refusedCall;
  private volatile long refusedNanos;

  /**
   * Makes the gate for one thread.
   *
   * @param wake wakes that thread; it must not block
   */
  public CallerGate(Enforcer enforcer, Runnable wake) {
    this.enforcer = enforcer;
    this.wake = wake;
    this.waiter = new Waiter(enforcer.scheduler, reservation -> wake.run());
    this.freedNanos = enforcer.nowNanos() - 2 * PROMPT_NANOS;
  }

  /** Classifies a message. Call it again after each wake, since the policy may have changed. */
  public TrafficClass classify(
      Operation operation, Client client, Address address, MessageView message) {
    return classifiersOf(operation, client).of(enforcer.activePolicy(), address).classify(message);
  }

  /** Whether the rates let the message go now; if so it is charged. */
  public boolean pass(TrafficClass trafficClass, long bytes) {
    if (trafficClass.chain.isFree()) {
      giveUp();
      return true;
    }
    if (!waiter.take(
        trafficClass.chain, Math.max(1, bytes), this, CallerGate::backlog, enforcer.clock)) {
      if (!waiting) {
        noteWait(trafficClass, null);
      }
      waiting = true;
      return false;
    }
    Reservation used = waiter.reservation();
    if (waiting || used != null) {
      freedNanos = enforcer.nowNanos();
    }
    if (waiting && used != null) {
      // Keep the reservation for a moment, so that the thread's next message continues it and keeps
      // its share.
      enforcer.timers.set(freedNanos + PROMPT_NANOS, used::end);
    }
    waiting = false;
    return true;
  }

  /** A thread that is back right after its last wait is flooding, and counts as a backlog. */
  private int backlog() {
    return !waiting && enforcer.nowNanos() - freedNanos < PROMPT_NANOS ? FLOOD_BACKLOG : 1;
  }

  /** Stops waiting after a refusal. */
  public void giveUp() {
    if (waiting) {
      waiting = false;
      waiter.withdraw();
    }
  }

  /** Charges a message that cannot wait any longer. */
  public void passAnyway(TrafficClass trafficClass, long bytes) {
    giveUp();
    trafficClass.chain.charge(bytes, enforcer.nowNanos());
  }

  /** Takes back the charge for a message that did not come. */
  public void refund(TrafficClass trafficClass, long bytes) {
    trafficClass.chain.refund(Math.max(1, bytes));
  }

  /** Whether a traffic class that the caller kept is still the one that the policy would give. */
  public boolean isCurrent(TrafficClass trafficClass) {
    return trafficClass.classifier.activePolicy == enforcer.activePolicy()
        && !trafficClass.chain.isStale();
  }

  public boolean hasRates(TrafficClass trafficClass) {
    return !trafficClass.chain.isFree();
  }

  /** Whether a listener call for the message needs a permit. */
  public boolean needsPermit(TrafficClass trafficClass) {
    return !trafficClass.concurrencyLimits.isEmpty()
        || (trafficClass.chain.snapshot.enforced
            && trafficClass.chain.snapshot.capacity.handlers > 0);
  }

  /** Asks for the permits of a listener call. */
  public HandlerCall call(TrafficClass trafficClass, Address address, HandlerCall.Holder holder) {
    return call(trafficClass, address, holder, wake);
  }

  /** The same, for a call that another thread will make, and that therefore has its own wake. */
  public HandlerCall call(
      TrafficClass trafficClass, Address address, HandlerCall.Holder holder, Runnable wake) {
    HandlerCall call =
        enforcer.handlerScheduler.ask(
            trafficClass.chain, trafficClass.concurrencyLimits, address, holder, wake);
    if (call.mustWait()) {
      noteWait(trafficClass, new WeakReference<>(call));
    }
    return call;
  }

  private void noteWait(TrafficClass trafficClass, @Nullable WeakReference<HandlerCall> call) {
    refusedNanos = enforcer.nowNanos();
    refusedCall = call;
    refused = trafficClass;
    if (statusSource == null) {
      statusSource = this::waitStatus;
      enforcer.gates.add(statusSource);
    }
  }

  private @Nullable WaitStatus waitStatus() {
    TrafficClass trafficClass = refused;
    WeakReference<HandlerCall> asked = refusedCall;
    HandlerCall call = asked == null ? null : asked.get();
    if (trafficClass == null || !(call != null ? call.mustWait() : waiter.isWaiting())) {
      return null;
    }
    String permit =
        trafficClass.concurrencyLimits.isEmpty()
            ? "a permit of capacity.handlers"
            : "a permit of its limit.concurrent, or of capacity.handlers";
    return new WaitStatus(
        trafficClass.classifier,
        trafficClass,
        1,
        this,
        enforcer.nowNanos() - refusedNanos,
        call != null ? permit : trafficClass.obstacle(waiter.obstacle()));
  }

  private ClassifierCache classifiersOf(Operation operation, Client client) {
    @Nullable ClassifierCache[] known =
        classifiers.computeIfAbsent(operation, key -> new ClassifierCache[REMEMBERED_CLIENTS]);
    for (ClassifierCache each : known) {
      if (each != null && each.client == client) {
        return each;
      }
    }
    ClassifierCache fresh =
        new ClassifierCache(
            client,
            operation.isDispatch() ? EnforcementPoint.HANDLING : EnforcementPoint.SEND,
            operation,
            null);
    known[Math.floorMod(clientsSeen++, REMEMBERED_CLIENTS)] = fresh;
    return fresh;
  }
}
