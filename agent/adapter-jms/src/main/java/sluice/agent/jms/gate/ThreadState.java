package sluice.agent.jms.gate;

import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.AgentRuntime;
import sluice.enforcement.CallerGate;
import sluice.enforcement.Enforcer;
import sluice.spi.message.Address;

/**
 * Sluice's state for one thread of an application. Between calls it holds no object of the host, so
 * a pooled thread pins no class loader.
 */
public final class ThreadState {
  private static final ThreadLocal<@Nullable ThreadState> CURRENT = new ThreadLocal<>();

  /** The object whose method Sluice is calling again. */
  public @Nullable Object callee;

  /** Set while a {@code receiveBody} is waiting to see the message that it unpacks. */
  public boolean awaitsInnerMessage;

  public @Nullable Object innerMessage;

  /** Set during a receive that is to pass the gate before the provider acknowledges. */
  public @Nullable Consumer<Object> onDequeue;

  /** The last address made, which is likely the next one needed. */
  public @Nullable Address lastAddress;

  public final Enforcer enforcer;

  final WeakReference<Thread> thread = new WeakReference<>(Thread.currentThread());
  final CallerGate gate;

  /** How long the message now at a listener's gate has waited there. */
  long waitedNanos;

  private boolean inProvider;
  private boolean acknowledged;
  private @Nullable EndpointState receivingFrom;
  private boolean held;
  private @Nullable CurrentMessage currentMessage;

  private ThreadState(Enforcer enforcer) {
    this.enforcer = enforcer;
    WeakReference<Thread> own = thread;
    gate = enforcer.callerGate(() -> LockSupport.unpark(own.get()));
  }

  public static ThreadState current(Enforcer enforcer) {
    ThreadState caller = CURRENT.get();
    if (caller == null) {
      caller = new ThreadState(enforcer);
      CURRENT.set(caller);
    }
    return caller;
  }

  public static @Nullable ThreadState currentIfAny() {
    return CURRENT.get();
  }

  /**
   * Whether the thread is inside an intercepted call, so that what it calls belongs to that one.
   */
  public boolean isInProvider() {
    return inProvider;
  }

  public void setInProvider(boolean inside) {
    inProvider = inside;
  }

  /** Notes the consumer of a receive whose message is about to pass the gate. */
  public void beginReceipt(EndpointState consumer, boolean isAcknowledged) {
    receivingFrom = consumer;
    acknowledged = isAcknowledged;
  }

  public void endReceipt() {
    receivingFrom = null;
    acknowledged = false;
    if (held) {
      held = false;
      HeldReceives.remove(this);
    }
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
    held = !acknowledged && HeldReceives.add(this, receivingFrom);
    return held;
  }

  public @Nullable CurrentMessage currentMessage() {
    if (currentMessage != null
        && currentMessage.isPolled()
        && (currentMessage.hasEnded() || currentMessage.isOverdue(System.nanoTime()))) {
      finish();
    }
    return currentMessage;
  }

  public boolean holdsPermit() {
    return currentMessage != null && currentMessage.call != null;
  }

  /**
   * Notes a commit, a rollback or a close, which ends the handling of what was polled through it.
   */
  public void settle(Object subject) {
    if (currentMessage != null
        && currentMessage.isPolled()
        && currentMessage.consumer.dependsOn(subject)) {
      finish();
    }
    PolledPermits.endThoseOf(subject);
  }

  /** Ends the handling of the current message, unless a listener was called with it. */
  public void finishPolled() {
    if (currentMessage != null && currentMessage.isPolled()) {
      finish();
    }
  }

  /** Ends the handling of the current message. Never throws. */
  public void finish() {
    CurrentMessage over = currentMessage;
    currentMessage = null;
    try {
      if (over != null) {
        over.end();
      }
    } catch (RuntimeException | Error fault) {
      AgentRuntime.get().log.fault("a listener's gate", fault);
    }
  }

  void take(CurrentMessage next) {
    currentMessage = next;
  }
}
