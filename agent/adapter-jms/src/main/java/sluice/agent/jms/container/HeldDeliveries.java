package sluice.agent.jms.container;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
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

  final Endpoint endpoint;

  private final ContainerContext context;
  private final EndpointGate gate;
  private final DispatchTrigger trigger;
  private final Deque<Held> waiting = new ArrayDeque<>();
  private boolean isPassing;

  HeldDeliveries(ContainerContext context, Endpoint endpoint) {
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
    passOn(1);
  }

  /** Forgets the messages, since their consumer has closed or lost its connection. */
  void clear() {
    List<Held> left;
    synchronized (this) {
      left = new ArrayList<>(waiting);
      waiting.clear();
      gate.withdraw();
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
        admission = gate.admit(next.message);
        isPassing = admission != null;
        if (admission != null) {
          waiting.remove();
        }
      }
      if (admission == null) {
        context.runtime().agent().onDetach(this);
        return;
      }
      call(next, admission);
    }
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
