package sluice.agent.artemis.adapter.ingress;

import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.ServerSessionPacketHandler;
import org.apache.activemq.artemis.core.protocol.core.impl.PacketImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.host.DetachAction;
import sluice.spi.ingress.ProducerGate;

/**
 * Delays the commands of one CORE session while its producers must wait. From the first send that
 * must wait, all commands are kept in order. Used only on that session's executor.
 */
final class HeldPackets implements DetachAction {
  private static final Method HANDLE =
      RequiredMembers.method(ServerSessionPacketHandler.class, "onMessagePacket");
  private static final Packet WAKE = new PacketImpl((byte) 0);
  private static final Packet FLUSH = new PacketImpl((byte) 0);

  /**
   * A client gives up on a call after 30 s. Sends that are released early to prevent that are still
   * charged.
   */
  private static final long LONGEST_CALL_NANOS = SECONDS.toNanos(15);

  private static final long CHECK_MILLIS = 1000;

  /** Reached only by a producer without a window of credits. */
  private static final long MOST_BYTES = 4 << 20;

  private static volatile boolean inUse;

  private final ProducerGate gate;
  private final Deque<Packet> held = new ArrayDeque<>();
  private final Deque<Long> callsSinceNanos = new ArrayDeque<>();
  private final AtomicBoolean awaitsPayment = new AtomicBoolean();
  private final AtomicBoolean awaitsCheck = new AtomicBoolean();
  private long bytes;
  private boolean handling;
  private boolean overflowing;
  private volatile boolean holds;
  private @Nullable WeakReference<ReadThrottle> pausedThrottle;

  HeldPackets(ProducerGate gate) {
    this.gate = gate;
  }

  /** Whether any session was ever in debt. Until then, no packet is looked at. */
  static boolean isInUse() {
    return inUse;
  }

  static void markInUse() {
    if (!inUse) {
      inUse = true;
    }
  }

  @SuppressWarnings("ReferenceEquality")
  boolean takes(ServerSessionPacketHandler handler, Packet packet) {
    boolean own = packet == WAKE || packet == FLUSH;
    if (handling || (!own && held.isEmpty() && !mustWait(packet))) {
      return false;
    }
    if (!own) {
      if (!holds) {
        holds = true;
        AGENT.onDetach(this);
      }
      held.add(packet);
      bytes += packet.getPacketSize();
      if (isCall(packet)) {
        callsSinceNanos.add(System.nanoTime());
      }
    }
    handle(handler, packet == FLUSH);
    return true;
  }

  /**
   * Any thread may call. Not done while a wake is pending, since without the hook the broker would
   * be handed that packet.
   */
  @Override
  public boolean handBack() {
    return !holds && !awaitsPayment.get() && !awaitsCheck.get();
  }

  /** Makes the session handle all held packets at once. Any thread may call. */
  static void flush(ServerSessionPacketHandler handler) {
    handler.handlePacket(FLUSH);
  }

  /** Forgets what the client will send again. */
  void leaveToClient(ServerSessionPacketHandler handler) {
    held.removeIf(Packet::isRequiresConfirmations);
    bytes = held.stream().mapToLong(Packet::getPacketSize).sum();
    callsSinceNanos.clear();
    handle(handler, true);
  }

  /** Handles the packets that are due, or all. */
  private void handle(ServerSessionPacketHandler handler, boolean all) {
    try {
      handleOverflow(handler);
      while (!held.isEmpty() && (all || !mustWait(held.element()) || hasOverdueCall())) {
        handleFirst(handler);
      }
    } finally {
      if (!held.isEmpty()) {
        wakeLater(new WeakReference<>(handler));
      }
      holds = !held.isEmpty();
    }
    try {
      limitBytes(handler);
    } catch (RuntimeException | LinkageError fault) {
      LOG.fault("pausing a connection", fault);
    }
  }

  /**
   * Handles the oldest packets while the paused connection overflows, since there is no room to
   * keep more here either.
   */
  private void handleOverflow(ServerSessionPacketHandler handler) {
    ReadThrottle throttle = pausedThrottle == null ? null : pausedThrottle.get();
    overflowing = throttle != null && throttle.overflows();
    try {
      while (overflowing && bytes > MOST_BYTES) {
        handleFirst(handler);
      }
    } finally {
      overflowing = false;
    }
  }

  /** Whether the current packet goes on only because there is no room to keep it. */
  boolean overflows() {
    return overflowing;
  }

  private void handleFirst(ServerSessionPacketHandler handler) {
    Packet packet = held.remove();
    bytes -= packet.getPacketSize();
    if (isCall(packet)) {
      callsSinceNanos.poll();
    }
    handling = true;
    try {
      RequiredMembers.call(HANDLE, handler, packet);
    } finally {
      handling = false;
    }
  }

  private void wakeLater(WeakReference<ServerSessionPacketHandler> handler) {
    if (awaitsPayment.compareAndSet(false, true)) {
      gate.whenPaid(() -> wake(handler, awaitsPayment));
    }
    if (!callsSinceNanos.isEmpty() && awaitsCheck.compareAndSet(false, true)) {
      AGENT.after(CHECK_MILLIS, () -> wake(handler, awaitsCheck));
    }
  }

  private static void wake(
      WeakReference<ServerSessionPacketHandler> handler, AtomicBoolean awaited) {
    awaited.set(false);
    ServerSessionPacketHandler live = handler.get();
    if (live != null) {
      live.handlePacket(WAKE);
    }
  }

  private void limitBytes(ServerSessionPacketHandler handler) {
    if (pausedThrottle == null && bytes > MOST_BYTES) {
      ReadThrottle throttle = ReadThrottle.of(handler.getSession().getRemotingConnection());
      pausedThrottle = new WeakReference<>(throttle);
      Optional.ofNullable(throttle).ifPresent(ReadThrottle::pause);
    } else if (pausedThrottle != null && (held.isEmpty() || bytes <= MOST_BYTES / 2)) {
      Optional.ofNullable(pausedThrottle.get()).ifPresent(ReadThrottle::resume);
      pausedThrottle = null;
    }
  }

  private boolean mustWait(Packet packet) {
    return (packet.getType() == PacketImpl.SESS_SEND
            || packet.getType() == PacketImpl.SESS_SEND_LARGE)
        && gate.owes();
  }

  private boolean hasOverdueCall() {
    return !callsSinceNanos.isEmpty()
        && System.nanoTime() - callsSinceNanos.element() > LONGEST_CALL_NANOS;
  }

  /**
   * Whether the client may be waiting for an answer. Most such packets do not say so, so all but
   * the usual one-way ones count.
   */
  private static boolean isCall(Packet packet) {
    switch (packet.getType()) {
      case PacketImpl.SESS_SEND:
      case PacketImpl.SESS_SEND_CONTINUATION:
      case PacketImpl.SESS_ACKNOWLEDGE:
      case PacketImpl.SESS_INDIVIDUAL_ACKNOWLEDGE:
        return packet.isRequiresResponse();
      case PacketImpl.SESS_SEND_LARGE:
      case PacketImpl.SESS_PRODUCER_REQUEST_CREDITS:
      case PacketImpl.SESS_FLOWTOKEN:
      case PacketImpl.CREATE_PRODUCER:
      case PacketImpl.REMOVE_PRODUCER:
        return false;
      default:
        return true;
    }
  }
}
