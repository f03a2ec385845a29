package sluice.enforcement.application;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.CallerGate;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.permit.HandlerCall;
import sluice.spi.application.EndpointGate;
import sluice.spi.application.GatedMessage;
import sluice.spi.message.Operation;

/**
 * Applies rate limits, then handler permits, and {@code max-delay} throughout, to the next message
 * of one resource adapter's consumer. Its lock comes before the schedulers', and no wake takes it.
 */
final class PolicyEndpointGate implements EndpointGate {
  /** A refused message is looked at this often, to notice its age and a consumer that is gone. */
  private static final long RECHECK_MILLIS = 250;

  private final ApplicationGates gates;
  private final Runnable wake;
  private final CallerGate gate;
  private final AtomicBoolean recheckIsDue = new AtomicBoolean();

  /** The refused message's; null while none waits. */
  private @Nullable MessageAdmission pending;

  PolicyEndpointGate(ApplicationGates gates, Runnable wake) {
    this.gates = gates;
    this.wake = wake;
    gate = new CallerGate(gates.enforcer, wake);
  }

  @Override
  public @Nullable MessageAdmission admit(GatedMessage message) {
    MessageAdmission admission = admit(message, true);
    if (admission == null && !recheckIsDue.getAndSet(true)) {
      gates.agent.after(RECHECK_MILLIS, this::recheck);
    }
    return admission;
  }

  /** If the message may not wait, it goes even though that exceeds a limit. */
  synchronized @Nullable MessageAdmission admit(GatedMessage message, boolean mayWait) {
    MessageAdmission admission =
        pending != null ? pending : new MessageAdmission(message.endpoint(), wake);
    boolean hasWaited = pending != null;
    pending = admission;
    try {
      if (!passes(admission, message, mayWait)) {
        return null;
      }
    } catch (RuntimeException | Error fault) {
      gates.log.fault("pacing a resource adapter", fault);
      gate.giveUp();
      endCall(admission);
    }
    admission.waitedNanos = hasWaited ? System.nanoTime() - admission.arrivedNanos : 0;
    pending = null;
    return admission;
  }

  @Override
  public synchronized void withdraw() {
    if (pending != null) {
      giveBack(pending);
      pending = null;
    }
  }

  private boolean passes(MessageAdmission admission, GatedMessage message, boolean mayWait) {
    while (true) {
      TrafficClass trafficClass =
          gate.classify(
              Operation.SUBSCRIBE, ConnectionState.of(message).client, message.address(), message);
      if (isOverdue(trafficClass, message, admission.arrivedNanos)) {
        giveBack(admission);
        admission.isDropped = true;
        gates.countOverdue(requireNonNull(trafficClass.settings.drops.maxDelayFrom), message);
        return true;
      }
      if (admission.charged == null && !charge(admission, trafficClass, message, mayWait)) {
        return false;
      }
      HandlerCall call = admission.call;
      if (call == null || call.isOutdated()) {
        if (!gate.needsPermit(trafficClass)) {
          return true;
        }
        admission.prepareCall(trafficClass.leaseNanos(), message.replyTo());
        call = gate.call(trafficClass, message.address(), admission, admission::wake);
        admission.call = call;
      }
      if (!mayWait) {
        call.startNow();
      }
      // Read in this order, since a new policy turns a waiting call into an outdated one.
      if (call.mustWait()) {
        return false;
      }
      if (!call.isOutdated()) {
        return true;
      }
    }
  }

  private boolean charge(
      MessageAdmission admission,
      TrafficClass trafficClass,
      GatedMessage message,
      boolean mayWait) {
    long cost = PolicySendGate.cost(trafficClass, message);
    if (!gate.pass(trafficClass, cost)) {
      if (mayWait) {
        return false;
      }
      gate.passAnyway(trafficClass, cost);
    }
    admission.charged = trafficClass;
    admission.cost = cost;
    return true;
  }

  private static boolean isOverdue(TrafficClass trafficClass, GatedMessage message, long since) {
    return trafficClass.mayDropInApplication(message)
        && System.nanoTime() - since >= trafficClass.maxDelayNanos(since);
  }

  private void giveBack(MessageAdmission admission) {
    gate.giveUp();
    endCall(admission);
    if (admission.charged != null) {
      gate.refund(admission.charged, admission.cost);
      admission.charged = null;
    }
  }

  private static void endCall(MessageAdmission admission) {
    HandlerCall call = admission.call;
    admission.call = null;
    if (call != null) {
      call.end();
    }
  }

  private void recheck() {
    recheckIsDue.set(false);
    wake.run();
  }
}
