package sluice.enforcement.permit;

import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.LimiterChain;
import sluice.spi.message.Address;

/**
 * One listener call and its permits.
 *
 * <pre>
 *   WAITING --> RUNNING --> EXPECTED --> OVER
 *      |         |   ^      its session is probably about to ask again
 *      |         v   |
 *      |       RESUMING     it lent its handlers permit and wants it back
 *      \--> OUTDATED        the policy changed: ask afresh
 * </pre>
 *
 * <p>Every change out of WAITING or RESUMING is followed by a wake.
 */
public final class HandlerCall {
  /** The thread that makes the call. Asked from any thread, under the handler scheduler's lock. */
  public interface Holder {
    /** Whether it waits or is blocked, rather than runs. */
    boolean isParked();

    /** Whether the call counts as over although nobody ended it. */
    boolean hasLapsed(long nowNanos);

    /** Where the sender of its message wants a reply. */
    @Nullable Address replyTo();
  }

  enum State {
    WAITING,
    RUNNING,
    RESUMING,
    EXPECTED,
    OVER,
    OUTDATED
  }

  private static final PermitPool.Claim[] NO_CLAIMS = {};

  final LimiterChain chain;
  final Address address;
  final Holder holder;
  final Runnable wake;
  final PendingRequests pendingRequests = new PendingRequests();

  /** Its claims on concurrency limits, and then {@link #handler} if it has one. */
  PermitPool.Claim[] claims = NO_CLAIMS;

  PermitPool.@Nullable Claim handler;

  /** Its index in {@link RunningCalls}, or -1. */
  int runningAt = -1;

  volatile State state = State.WAITING;

  /**
   * Whether it goes before the others, and starts at {@link #dueNanos} even without a free permit.
   */
  boolean hurried;

  /** For an expected call, whether another had to wait for it. */
  boolean keptOthersWaiting;

  long sinceNanos;
  long dueNanos;

  private final HandlerScheduler handlerScheduler;

  HandlerCall(
      HandlerScheduler handlerScheduler,
      LimiterChain chain,
      Address address,
      Holder holder,
      Runnable wake) {
    this.handlerScheduler = handlerScheduler;
    this.chain = chain;
    this.address = address;
    this.holder = holder;
    this.wake = wake;
  }

  public boolean mustWait() {
    State now = state;
    return now == State.WAITING || now == State.RESUMING;
  }

  /** Whether it holds its permits, or has only lent one. */
  public boolean hasStarted() {
    State now = state;
    return now == State.RUNNING || now == State.RESUMING;
  }

  public boolean isOutdated() {
    return state == State.OUTDATED;
  }

  /** Its consumer is closing, so it must not wait long. */
  public void hurry() {
    handlerScheduler.hurry(this);
  }

  /** It cannot wait, so it takes its permits even if that exceeds a limit. */
  public void startNow() {
    handlerScheduler.startNow(this);
  }

  /** It starts a send, which lends its {@code handlers} permit if it blocks. */
  public void sending(Address to, @Nullable Address replyTo) {
    handlerScheduler.sending(this, to, replyTo);
  }

  /** It starts a receive, and lends its {@code handlers} permit. */
  public void receiving() {
    handlerScheduler.receiving(this);
  }

  /** It is back from a send or a receive, and goes on once it need not wait. */
  public void resume(boolean answered) {
    handlerScheduler.resume(this, answered);
  }

  /** Harmless to repeat. */
  public void end() {
    handlerScheduler.end(this);
  }

  /**
   * The claim by which it is compared first: that on its first concurrency limit, or else on the
   * handlers.
   */
  PermitPool.Claim firstClaim() {
    return claims[0];
  }

  boolean holds(PermitPool pool) {
    for (PermitPool.Claim claim : claims) {
      if (claim.pool() == pool && claim.isHeld()) {
        return true;
      }
    }
    return false;
  }
}
