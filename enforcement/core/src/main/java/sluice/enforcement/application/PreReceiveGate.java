package sluice.enforcement.application;

import org.jspecify.annotations.Nullable;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.permit.HandlerCall;
import sluice.spi.application.Endpoint;
import sluice.spi.application.GatedMessage;
import sluice.spi.application.ReceiveReservation;
import sluice.spi.message.Address;

/**
 * Makes a thread wait before it calls {@code receive}, for a provider that acknowledges the message
 * before Sluice can see it. Such a message is never held, since a crash would lose it. It also
 * serves a resource adapter that shows a message only inside the container's transaction, which a
 * wait could time out.
 *
 * <p>The next message is not known, so the thread reserves what the previous one needed. The
 * message that comes is then charged in place of that estimate, as a debt if need be.
 */
final class PreReceiveGate implements ReceiveReservation, HandlerCall.Holder {
  private static final int MOST_DESTINATIONS = 1000;

  private final CallerState caller;
  private final EndpointState consumer;
  private final Estimate estimate;
  private boolean charged;
  private @Nullable HandlerCall permit;

  /** Null until the wait has ended. */
  private volatile @Nullable Long grantedNanos;

  private PreReceiveGate(CallerState caller, EndpointState consumer, Estimate estimate) {
    this.consumer = consumer;
    this.caller = caller;
    this.estimate = estimate;
  }

  /** Null if the consumer's next receive has nothing to wait for. */
  static @Nullable PreReceiveGate of(CallerState caller, EndpointState consumer) {
    if (!consumer.hasReceived && !consumer.isOfContainer) {
      consumer.hasReceived = true;
      consumer.estimate = caller.gates.estimates.get(sourceOf(consumer));
    }
    Estimate estimate = consumer.estimate;
    return estimate == null || !caller.gate.isCurrent(estimate.trafficClass)
        ? null
        : new PreReceiveGate(caller, consumer, estimate);
  }

  @Override
  public void noteIdle() {
    consumer.estimate = null;
  }

  /** Bases the next estimate on an acknowledged message that has passed without a wait. */
  static void remember(CallerState caller, TrafficClass trafficClass, GatedMessage message) {
    EndpointState consumer = (EndpointState) message.endpoint();
    Estimate estimate = estimateAfter(caller, trafficClass, message);
    consumer.estimate = estimate;
    if (estimate == null) {
      caller.gates.estimates.remove(sourceOf(consumer));
      return;
    }
    if (caller.gates.estimates.size() >= MOST_DESTINATIONS) {
      caller.gates.estimates.clear();
    }
    caller.gates.estimates.put(sourceOf(consumer), estimate);
    caller.gates.log.leftAlone(
        "acknowledged on receive",
        "messages that the JMS provider acknowledges within receive are never held; limits apply"
            + " before the next receive, so a burst can exceed them by one message"
            + " for each polling thread");
  }

  /** Bases a bean's next estimate on a message that it got inside a container's transaction. */
  static void rememberForBean(CallerState caller, TrafficClass trafficClass, GatedMessage message) {
    EndpointState bean = caller.receivingFrom();
    bean.estimate = estimateAfter(caller, trafficClass, message);
    if (bean.estimate != null) {
      caller.gates.log.leftAlone(
          "unknown resource adapter",
          "a resource adapter shows its messages only inside the container's transaction, where"
              + " they are never held; limits apply before each bean's next transaction, on the"
              + " adapter's thread, so a burst can exceed them by one message for each bean");
    }
  }

  /** Null if a message like this one has nothing to wait for. */
  private static @Nullable Estimate estimateAfter(
      CallerState caller, TrafficClass trafficClass, GatedMessage message) {
    boolean needsPermit = caller.gate.needsPermit(trafficClass) && !message.address().isTemporary();
    return needsPermit || caller.gate.hasRates(trafficClass)
        ? new Estimate(
            trafficClass,
            message.address(),
            PolicySendGate.cost(trafficClass, message),
            needsPermit)
        : null;
  }

  @Override
  public boolean await(boolean nested, long timeoutNanos) {
    try (ThreadWait wait = new ThreadWait(caller.gates, caller.gates.unknown, consumer)) {
      while (!wait.consumerCloses()
          && !wait.isInterrupted()
          && caller.gate.isCurrent(estimate.trafficClass)
          && !reserve(nested)) {
        long left = timeoutNanos - wait.nanos();
        if (left <= 0) {
          return false;
        }
        wait.park(left, () -> ThreadWait.reason(estimate.trafficClass, "capacity.handlers"));
      }
    } catch (RuntimeException | Error fault) {
      caller.gates.log.fault("pacing a listener", fault);
    } finally {
      caller.gate.giveUp();
      grantedNanos = System.nanoTime();
    }
    return true;
  }

  @Override
  public void refund() {
    if (charged) {
      charged = false;
      caller.gate.refund(estimate.trafficClass, estimate.cost);
    }
  }

  @Override
  public void release() {
    refund();
    if (permit != null) {
      permit.end();
    }
  }

  @Override
  public boolean isParked() {
    return false;
  }

  /** A container that fails to begin its transaction may never release the reservation. */
  @Override
  public boolean hasLapsed(long nowNanos) {
    Long since = grantedNanos;
    return since != null && nowNanos - since > estimate.trafficClass.leaseNanos();
  }

  @Override
  public @Nullable Address replyTo() {
    return null;
  }

  private boolean reserve(boolean nested) {
    charged = charged || caller.gate.pass(estimate.trafficClass, estimate.cost);
    if (charged && permit == null && estimate.needsPermit && !nested) {
      permit = caller.gate.call(estimate.trafficClass, estimate.address, this);
    }
    return charged && (permit == null || !permit.mustWait());
  }

  private static Address sourceOf(EndpointState consumer) {
    Address source = consumer.source();
    return source != null ? source : Endpoint.NO_ADDRESS;
  }

  /** What a consumer's previous message needed. */
  static final class Estimate {
    final TrafficClass trafficClass;
    final Address address;
    final long cost;
    final boolean needsPermit;

    Estimate(TrafficClass trafficClass, Address address, long cost, boolean needsPermit) {
      this.trafficClass = trafficClass;
      this.address = address;
      this.cost = cost;
      this.needsPermit = needsPermit;
    }
  }
}
