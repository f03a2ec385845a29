package sluice.enforcement.application;

import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.metrics.TimerKind;
import sluice.enforcement.permit.HandlerCall;
import sluice.enforcement.permit.ObservedCallCounter;
import sluice.spi.application.GatedMessage;
import sluice.spi.message.Address;

/**
 * The received message that an application's thread is handling, with its handler permit and its
 * timing.
 */
final class CurrentMessage implements HandlerCall.Holder, ObservedCallCounter.RunningCall {
  private static final long NO_LEASE = Long.MAX_VALUE;

  /** The importance that a send with {@code importance: inherit} gets. */
  final int importance;

  final EndpointState consumer;

  /** Null if no permit is needed. */
  @Nullable HandlerCall call;

  /** Whether its handler has sent a message that names where to reply. */
  boolean askedForReply;

  /** Whether a rate or a permit applies to it. */
  boolean isLimited;

  private final CallerState caller;
  private final @Nullable Address replyTo;
  private final long leaseNanos;
  private final long begunNanos = System.nanoTime();
  private final AtomicBoolean ended = new AtomicBoolean();
  private volatile boolean paused;

  /** Null until it has passed the gate. */
  private @Nullable TrafficClass counted;

  private boolean countsAsCall;
  private long startedNanos;

  /** When it began, moved on by the time that it has waited for permits. */
  private volatile long sinceNanos = begunNanos;

  /**
   * Creates the state for one message.
   *
   * @param polled whether the thread got it from a receive, so that nothing marks the end of its
   *     handling for certain
   */
  CurrentMessage(
      CallerState caller,
      GatedMessage message,
      TrafficClass trafficClass,
      boolean polled,
      boolean needsPermit) {
    this.caller = caller;
    this.consumer = (EndpointState) message.endpoint();
    // With no policy for it here, the priority that an earlier hop wrote into the message still
    // counts.
    this.importance =
        trafficClass.settings.importanceFrom != null ? trafficClass.importance : message.priority();
    this.replyTo = needsPermit ? message.replyTo() : null;
    this.leaseNanos = polled ? trafficClass.leaseNanos() : NO_LEASE;
  }

  /** Null once the thread has ended. */
  @Nullable Thread thread() {
    return caller.thread.get();
  }

  boolean isPolled() {
    return leaseNanos != NO_LEASE;
  }

  /**
   * Starts the handling.
   *
   * @param asCall whether it counts as a call against concurrency limits in observe mode
   */
  void begin(TrafficClass trafficClass, boolean asCall) {
    counted = trafficClass;
    countsAsCall = asCall;
    startedNanos = sinceNanos;
    if (asCall) {
      trafficClass.callBegins(this, startedNanos);
    }
    if (call != null && isPolled()) {
      caller.gates.polledPermits.add(this);
      if (consumer != caller.gates.unknown) {
        consumer.polled = this;
      }
    }
  }

  boolean hasEnded() {
    return ended.get();
  }

  /**
   * Ends the handling and frees the permit. Any thread may call once it has begun, and more than
   * once. When a lease has run out, nobody knows how long the handling took.
   */
  void end() {
    if (ended.getAndSet(true)) {
      return;
    }
    long now = System.nanoTime();
    if (call != null) {
      if (isPolled()) {
        caller.gates.polledPermits.remove(this);
      }
      call.end();
    }
    if (counted != null && countsAsCall) {
      counted.callEnds(this);
      if (!isOverdue(now)) {
        counted.time(TimerKind.HANDLING, now - startedNanos);
      }
    }
  }

  /** Stops the lease's clock while the thread waits at a gate. */
  void pause() {
    paused = true;
  }

  void resumeAfter(long waitedNanos) {
    long since = sinceNanos; // Only its own thread writes it.
    sinceNanos = since + waitedNanos;
    paused = false;
  }

  /** Whether a receive is part of this call, rather than the next poll. */
  boolean includesReceiveFrom(EndpointState other) {
    return !isPolled()
        || (other != consumer && (askedForReply || other.seenNanos - begunNanos > 0));
  }

  boolean isOverdue(long nowNanos) {
    return !paused && nowNanos - sinceNanos > leaseNanos;
  }

  @Override
  public boolean isParked() {
    Thread live = caller.thread.get();
    return live == null || live.getState() != Thread.State.RUNNABLE;
  }

  @Override
  public boolean isAbandoned(long nowNanos) {
    return hasNoThread() || isOverdue(nowNanos);
  }

  @Override
  public boolean hasLapsed(long nowNanos) {
    if (!isAbandoned(nowNanos)) {
      return false;
    }
    caller.gates.polledPermits.remove(this);
    if (!hasNoThread()) {
      // Not from here, since the handler scheduler's lock is held and standard error can block.
      caller.gates.agent.after(
          0,
          () ->
              caller.gates.log.once(
                  "lease",
                  "a thread kept a received message for longer than its lease, so its permit went to another; if handling takes that long, set 'lease'"));
    }
    return true;
  }

  @Override
  public @Nullable Address replyTo() {
    return replyTo;
  }

  private boolean hasNoThread() {
    Thread live = caller.thread.get();
    return live == null || !live.isAlive();
  }
}
