package sluice.agent.jms.container;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import sluice.spi.application.Admission;
import sluice.spi.application.Endpoint;
import sluice.spi.application.EndpointGate;
import sluice.spi.application.GatedMessage;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.host.DetachAction;

/**
 * The messages that one consumer has received, and that wait in order for its gate. They are
 * unacknowledged, and the consumer's own prefetch bounds their number.
 *
 * <p>One thread at a time passes them on, and holds no lock while it does. This object's lock comes
 * before the gate's.
 */
final class HeldDeliveries implements DetachAction {
  /** A call of the resource adapter's that was put off. */
  interface Delivery {
    /** Makes the call. */
    void passOn(Admission admission) throws Throwable;

    /** Returns the message to its broker, if the broker does not take it back by itself. */
    default void giveBack() throws ReflectiveOperationException {}
  }

  private static final long RECHECK_MILLIS = 250;

  final Endpoint endpoint;

  private final ContainerContext context;
  private final EndpointGate gate;
  private final DispatchTrigger trigger;
  private final Deque<Held> waiting = new ArrayDeque<>();
  private final BooleanSupplier canStartNow;

  /** The admissions that took a permit with them, for as long as they travel. */
  private final Set<Admission> permits = Collections.newSetFromMap(new WeakHashMap<>());

  private boolean isPassing;
  private boolean needsPermits;
  private boolean recheckIsDue;

  /**
   * Holds nothing yet.
   *
   * @param canStartNow whether the adapter would start on a message at once. If not, the message
   *     takes no permit until a {@link #wake}.
   */
  HeldDeliveries(ContainerContext context, Endpoint endpoint, BooleanSupplier canStartNow) {
    this.canStartNow = canStartNow;
    this.context = context;
    this.endpoint = endpoint;
    trigger =
        context
            .runtime()
            .newTrigger(
                () -> {
                  passOn(Integer.MAX_VALUE);
                  return false;
                });
    gate = context.runtime().application().newEndpointGate(trigger::wake);
  }

  /** Whether a new message would overtake none. */
  synchronized boolean isIdle() {
    return waiting.isEmpty() && !isPassing;
  }

  /** Makes the call now if the gate allows that, and otherwise later. Never throws. */
  void add(GatedMessage message, Delivery delivery) {
    synchronized (this) {
      waiting.add(new Held(message, delivery));
      if (waiting.size() > 1) {
        return;
      }
    }
    try {
      passOn(1);
    } catch (RuntimeException | Error fault) {
      // The caller would make the call itself, and so repeat it.
      context.log().fault("passing a message to its bean", fault);
    }
  }

  void wake() {
    synchronized (this) {
      if (waiting.isEmpty()) {
        return;
      }
    }
    trigger.wake();
  }

  /** Forgets the messages, since their consumer has closed or lost its connection. */
  void clear() {
    List<Held> left;
    synchronized (this) {
      left = new ArrayList<>(waiting);
      waiting.clear();
      gate.withdraw();
      permits.forEach(Admission::cancel);
      permits.clear();
    }
    for (Held held : left) {
      try {
        held.delivery.giveBack();
      } catch (ReflectiveOperationException | RuntimeException fault) {
        context.log().fault("returning a bean's message", fault);
      }
    }
  }

  @Override
  public boolean handBack() {
    passOn(Integer.MAX_VALUE);
    return isIdle();
  }

  /** Passes on up to that many messages, and leaves any more to a wake thread. */
  private void passOn(int most) {
    for (int passed = 0; ; passed++) {
      Held next;
      Admission admission;
      synchronized (this) {
        // A thread that finds another at work may leave: that one asks the gate again afterwards.
        if (passed == 0 && isPassing) {
          return;
        }
        isPassing = false;
        next = waiting.peek();
        if (next == null) {
          return;
        }
        if (passed == most) {
          trigger.wake();
          return;
        }
        admission = admit(next);
        isPassing = admission != null;
      }
      if (admission == null) {
        context.runtime().agent().onDetach(this);
        return;
      }
      call(next, admission);
    }
  }

  /** Takes the first message out of the line if it may go. */
  private @Nullable Admission admit(Held first) {
    if (needsPermits && context.mayGate() && !canStartNow.getAsBoolean()) {
      gate.withdraw();
      if (!recheckIsDue) {
        context.runtime().agent().after(RECHECK_MILLIS, this::recheck);
        recheckIsDue = true;
      }
      return null;
    }
    Admission admission = gate.admit(first.message);
    if (admission != null) {
      waiting.remove();
      needsPermits = admission.holdsPermit();
      if (needsPermits) {
        permits.add(admission);
      }
    }
    return admission;
  }

  /** Notices what no hook reports, such as a session that has failed. */
  private void recheck() {
    synchronized (this) {
      recheckIsDue = false;
    }
    wake();
  }

  /** The server's code sees the context class loader that the adapter's own thread had. */
  private void call(Held held, Admission admission) {
    Thread thread = Thread.currentThread();
    ClassLoader own = thread.getContextClassLoader();
    try {
      thread.setContextClassLoader(held.contextLoader);
      held.delivery.passOn(admission);
    } catch (Throwable fault) {
      admission.cancel();
      context.log().fault("passing a message to its bean", fault);
    } finally {
      thread.setContextClassLoader(own);
    }
  }

  private static final class Held {
    final GatedMessage message;
    final Delivery delivery;
    final @Nullable ClassLoader contextLoader = Thread.currentThread().getContextClassLoader();

    Held(GatedMessage message, Delivery delivery) {
      this.message = message;
      this.delivery = delivery;
    }
  }
}
