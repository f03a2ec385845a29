package sluice.enforcement.application;

import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.CallerGate;
import sluice.spi.application.ApplicationThread;
import sluice.spi.application.Endpoint;
import sluice.spi.application.HandlerGate;

/**
 * Sluice's state for one thread of an application. Between calls it holds no object of the host, so
 * a pooled thread pins no class loader.
 */
final class CallerState implements ApplicationThread {
  final ApplicationGates gates;

  final WeakReference<Thread> thread = new WeakReference<>(Thread.currentThread());
  final CallerGate gate;

  /** How long the message now at a listener's gate has waited there. */
  long waitedNanos;

  private final PolicySendGate sendGate;
  private final PolicyHandlerGate handlerGate;

  private boolean acknowledged;
  private @Nullable EndpointState receivingFrom;
  private boolean held;
  private @Nullable CurrentMessage currentMessage;

  CallerState(ApplicationGates gates) {
    this.gates = gates;
    WeakReference<Thread> own = thread;
    gate = new CallerGate(gates.enforcer, () -> LockSupport.unpark(own.get()));
    sendGate = new PolicySendGate(this, gates);
    handlerGate = new PolicyHandlerGate(this, gates);
  }

  @Override
  public PolicySendGate sendGate() {
    return sendGate;
  }

  @Override
  public HandlerGate handlerGate() {
    return handlerGate;
  }

  @Override
  public void beginReceipt(Endpoint consumer, boolean isAcknowledged) {
    receivingFrom = (EndpointState) consumer;
    acknowledged = isAcknowledged;
  }

  @Override
  public void endReceipt() {
    receivingFrom = null;
    acknowledged = false;
    if (held) {
      held = false;
      gates.heldReceives.remove(this);
    }
  }

  /** The consumer of the receipt that is under way. */
  EndpointState receivingFrom() {
    return receivingFrom != null ? receivingFrom : gates.unknown;
  }

  /** Whether the broker has forgotten the message at the gate, so that a crash would lose it. */
  boolean hasAcknowledged() {
    return acknowledged;
  }

  /** Called before the thread waits with a received message. False if it must go on at once. */
  boolean beginWait() {
    if (receivingFrom == null || held) {
      return true;
    }
    held = !acknowledged && gates.heldReceives.add(this, receivingFrom);
    return held;
  }

  @Nullable CurrentMessage currentMessage() {
    if (currentMessage != null
        && currentMessage.isPolled()
        && (currentMessage.hasEnded() || currentMessage.isOverdue(System.nanoTime()))) {
      finish();
    }
    return currentMessage;
  }

  @Override
  public int inheritedImportance(int otherwise) {
    CurrentMessage current = currentMessage();
    return current == null ? otherwise : current.importance;
  }

  @Override
  public boolean isLimited() {
    CurrentMessage current = currentMessage();
    return current != null && current.isLimited;
  }

  boolean holdsPermit() {
    return currentMessage != null && currentMessage.call != null;
  }

  @Override
  public void settle(Object subject) {
    if (currentMessage != null
        && currentMessage.isPolled()
        && currentMessage.consumer.dependsOn(subject)) {
      finish();
    }
    gates.polledPermits.endThoseOf(subject);
  }

  @Override
  public void finishPolled() {
    if (currentMessage != null && currentMessage.isPolled()) {
      finish();
    }
  }

  @Override
  public void finish() {
    CurrentMessage over = currentMessage;
    currentMessage = null;
    try {
      if (over != null) {
        over.end();
      }
    } catch (RuntimeException | Error fault) {
      gates.log.fault("pacing a listener", fault);
    }
  }

  void take(CurrentMessage next) {
    currentMessage = next;
  }
}
