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
 * before Sluice can see it. Such a message is never held, since a crash would lose it.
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

  private PreReceiveGate(CallerState caller, EndpointState consumer, Estimate estimate) {
    this.consumer = consumer;
    this.caller = caller;
    this.estimate = estimate;
  }

  /** Null if the consumer's next receive has nothing to wait for. */
  static @Nullable PreReceiveGate of(CallerState caller, EndpointState consumer) {
    if (!consumer.hasReceived) {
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
    boolean needsPermit = caller.gate.needsPermit(trafficClass) && !message.address().isTemporary();
    if (!needsPermit && !caller.gate.hasRates(trafficClass)) {
      consumer.estimate = null;
      caller.gates.estimates.remove(sourceOf(consumer));
      return;
    }
    Estimate estimate =
        new Estimate(
            trafficClass,
            message.address(),
            PolicySendGate.cost(trafficClass, message),
            needsPermit);
    consumer.estimate = estimate;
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
      caller.gates.log.fault("a listener's gate", fault);
    } finally {
      caller.gate.giveUp();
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

  @Override
  public boolean hasLapsed(long nowNanos) {
    return false;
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
