package sluice.enforcement.application;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.permit.HandlerCall;
import sluice.spi.application.GatedMessage;
import sluice.spi.message.Operation;

/**
 * One thread's part in calling a message-driven bean. Nothing waits here once the container may
 * have begun its transaction.
 */
final class ContainerCallGate {
  private final CallerState caller;
  private final ApplicationGates gates;
  private @Nullable PolicyEndpointGate ownGate;

  ContainerCallGate(CallerState caller, ApplicationGates gates) {
    this.caller = caller;
    this.gates = gates;
  }

  /** Waits on this thread, which must serve only the message's consumer. Null if that closes. */
  @Nullable MessageAdmission awaitAdmission(GatedMessage message) {
    if (ownGate == null) {
      ownGate = new PolicyEndpointGate(gates, () -> LockSupport.unpark(caller.thread.get()));
    }
    MessageAdmission admission = ownGate.admit(message, true);
    if (admission != null) {
      return admission;
    }
    try (ThreadWait wait =
        new ThreadWait(gates, gates.unknown, (EndpointState) message.endpoint())) {
      while (!wait.consumerCloses()) {
        admission = ownGate.admit(message, !wait.isInterrupted());
        if (admission != null) {
          return admission;
        }
        wait.park(Long.MAX_VALUE, () -> ThreadWait.reason(classify(message), "capacity.handlers"));
      }
      return null;
    } finally {
      ownGate.withdraw();
    }
  }

  /** Makes the message the thread's current one. False if {@code max-delay} has dropped it. */
  boolean enter(GatedMessage message, @Nullable MessageAdmission admission) {
    if (admission != null && admission.isDropped) {
      return false;
    }
    TrafficClass trafficClass = classify(message);
    chargeTheRest(trafficClass, message, admission);
    if (caller.receivingFrom().isOfContainer) {
      PreReceiveGate.rememberForBean(caller, trafficClass, message);
    }
    boolean needsPermit = caller.gate.needsPermit(trafficClass);
    CurrentMessage current = new CurrentMessage(caller, message, trafficClass, false, needsPermit);
    caller.take(current);
    current.call = admission == null ? null : admission.handTo(current);
    if (current.call == null && needsPermit) {
      HandlerCall call = caller.gate.call(trafficClass, message.address(), current);
      current.call = call;
      call.startNow();
    }
    long waitedNanos = admission == null ? 0 : admission.waitedNanos;
    current.begin(PolicyHandlerGate.count(trafficClass, message, waitedNanos), true);
    current.isLimited = current.call != null || caller.gate.hasRates(trafficClass);
    if (current.isLimited) {
      message.markCharged();
    }
    return true;
  }

  /** The gate may have seen less of the message, as when a large one's body had not arrived. */
  private void chargeTheRest(
      TrafficClass trafficClass, GatedMessage message, @Nullable MessageAdmission admission) {
    long cost = PolicySendGate.cost(trafficClass, message);
    TrafficClass charged = admission == null ? null : admission.charged;
    if (admission != null && charged != null) {
      if (cost <= admission.cost
          && (!caller.gate.isCurrent(charged)
              || charged.settings.limitedBy.equals(trafficClass.settings.limitedBy))) {
        return;
      }
      caller.gate.refund(charged, admission.cost);
    }
    caller.gate.passAnyway(trafficClass, cost);
  }

  private TrafficClass classify(GatedMessage message) {
    return caller.gate.classify(
        Operation.SUBSCRIBE, ConnectionState.of(message).client, message.address(), message);
  }
}
