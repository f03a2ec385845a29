package sluice.agent.qpid.adapter.ingress;

import static sluice.agent.qpid.adapter.RuntimeAccess.AGENT;
import static sluice.agent.qpid.adapter.RuntimeAccess.RUNTIME;

import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import org.apache.qpid.server.message.ServerMessage;
import org.apache.qpid.server.protocol.v1_0.StandardReceivingLinkEndpoint;
import org.apache.qpid.server.protocol.v1_0.type.messaging.Target;
import org.apache.qpid.server.transport.AMQPConnection;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.host.DetachAction;
import sluice.spi.ingress.ManagedProducer;
import sluice.spi.ingress.MemoryGauge;
import sluice.spi.ingress.ProducerGate;
import sluice.spi.message.Address;

/**
 * The gate and the credit of one producer's link. Only its connection's I/O thread changes it.
 *
 * <p>The broker grants credit for 20,000 messages, which would let a producer run far ahead of its
 * limit. So while the policy limits producers, a link gets less: none while it owes, and otherwise
 * a window that doubles while it is not held, and halves when it is. The broker does not know of
 * that, so this class renews the credit.
 */
final class GatedLink implements DetachAction {
  private static final int SMALLEST_WINDOW = 16;
  private static final int LARGEST_WINDOW = 1 << 15;

  /** Found by name, since the type of its result varies between releases. */
  private static final Method ON_IO_THREAD =
      RequiredMembers.method(AMQPConnection.class, "doOnIOThreadAsync");

  private final WeakReference<StandardReceivingLinkEndpoint> link;
  private final ProducerGate gate;
  private final PublishedMessage current;

  private int window = SMALLEST_WINDOW;

  /** Whether the client was last given less credit than the broker believes. */
  private boolean isReduced;

  private int framesSinceGrant;

  /** The client counts an aborted message against its credit, and the broker does not. */
  private int aborted;

  /** Whether the credit will be renewed once the debt is paid. */
  private boolean awaitsPayment;

  /** Whether a frame with credit is being made, so that no other is needed. */
  private boolean isGranting;

  GatedLink(StandardReceivingLinkEndpoint link, ManagedProducer producer) {
    this.link = new WeakReference<>(link);
    Target target = link.getTarget();
    String address = target == null ? null : target.getAddress();
    boolean isAnonymous = address == null || address.trim().isEmpty();
    gate = address == null || isAnonymous ? producer.gate() : producer.gateFor(address);
    current = new PublishedMessage(isAnonymous ? null : address);
  }

  /**
   * Charges a message that the broker has taken, and takes the credit back if that leaves a debt.
   */
  void offer(StandardReceivingLinkEndpoint from, ServerMessage<?> message) {
    current.lookAt(message, 0);
    try {
      Address address = current.addressIn(from.getAddressSpace());
      if (address != null
          && !gate.offer(address, current, MemoryGauge.UNLIMITED)
          && !awaitsPayment) {
        window = Math.max(SMALLEST_WINDOW, window / 2);
        renew();
      }
    } finally {
      current.lookAt(null, 0);
    }
  }

  /** The credit that the client gets, out of what the broker offers. */
  long creditToGrant(long offered) {
    if (gate.owes() && !awaitsPayment) {
      awaitsPayment = true;
      isGranting = true;
      try {
        gate.whenPaid(() -> onIoThread(this::paid));
      } finally {
        isGranting = false;
      }
    }
    long credit =
        awaitsPayment
            ? 0
            : RUNTIME.features().pacesProducers()
                ? Math.min(offered, (long) window + aborted)
                : offered;
    if (credit < offered && !isReduced) {
      AGENT.onDetach(this);
    }
    isReduced = credit < offered;
    framesSinceGrant = 0;
    return credit;
  }

  /** Counts a frame of a message, and renews a window that is half used. */
  void received(boolean isAborted) {
    if (isAborted) {
      aborted++;
    }
    if (isReduced && !awaitsPayment && ++framesSinceGrant >= window / 2) {
      window = Math.min(LARGEST_WINDOW, 2 * window);
      renew();
    }
  }

  /** With no policy in force, a renewal gives all of the broker's credit. */
  @Override
  public boolean handBack() {
    onIoThread(this::paid);
    return true;
  }

  private void paid() {
    awaitsPayment = false;
    if (!isGranting) {
      renew();
    }
  }

  /** Has the broker send the link's credit, which leads to {@link #creditToGrant}. */
  private void renew() {
    StandardReceivingLinkEndpoint alive = link.get();
    if (alive != null && !alive.getSession().isClosing()) {
      alive.sendFlow();
    }
  }

  private void onIoThread(Runnable action) {
    StandardReceivingLinkEndpoint alive = link.get();
    if (alive != null) {
      RequiredMembers.call(ON_IO_THREAD, alive.getSession().getAMQPConnection(), action);
    }
  }
}
