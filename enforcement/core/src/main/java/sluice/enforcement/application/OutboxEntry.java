package sluice.enforcement.application;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.TrafficClass;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.application.GatedMessage;

/**
 * A message queued for a background send: a copy whose sender has gone on, or an original whose
 * sender waits for it.
 */
final class OutboxEntry {
  private enum State {
    QUEUED,
    SENDING,
    WITHDRAWN
  }

  final GatedMessage message;
  final boolean awaited;
  final long sinceNanos = System.nanoTime();

  /** Identifies its session and destination, within which it must keep its order. */
  final Object orderKey;

  final long bytes;

  /** The policy snapshot that was in force when its outbox was chosen. */
  final PolicySnapshot snapshot;

  volatile boolean done;

  /** Why it was not sent. */
  volatile @Nullable Throwable failure;

  private final AtomicReference<State> state = new AtomicReference<>(State.QUEUED);

  OutboxEntry(GatedMessage message, boolean awaited, PolicySnapshot snapshot) {
    this.snapshot = snapshot;
    this.message = message;
    this.awaited = awaited;
    this.orderKey = orderKeyOf(message);
    this.bytes = awaited ? 0 : message.bytes();
  }

  static Object orderKeyOf(GatedMessage message) {
    return Arrays.asList(System.identityHashCode(message.endpoint().session()), message.address());
  }

  /**
   * Which of a connection's outboxes is for the message. A group keeps its order whatever the
   * importance, so all groups share one.
   */
  static int slotOf(GatedMessage message, TrafficClass trafficClass) {
    return message.field("JMSXGroupID") != null
        ? ConnectionState.OUTBOXES - 1
        : trafficClass.importance;
  }

  /** Of this and {@link #withdraw}, only one succeeds. */
  boolean beginSending() {
    return state.compareAndSet(State.QUEUED, State.SENDING);
  }

  boolean withdraw() {
    return state.compareAndSet(State.QUEUED, State.WITHDRAWN);
  }

  boolean isWithdrawn() {
    return state.get() == State.WITHDRAWN;
  }
}
