package sluice.enforcement.schedule;

import sluice.policy.model.Rate;

/** This JVM's share of a rate that a fleet shares. */
public final class BudgetShare {
  public final RateLimiter limiter;
  private final Scheduler scheduler;

  /** Starts at the given rate. */
  public BudgetShare(Rate safeShare, boolean outermost, Scheduler scheduler, long nowNanos) {
    this.limiter = new RateLimiter(safeShare, outermost, nowNanos);
    this.scheduler = scheduler;
  }

  /** Takes effect at the scheduler's next step. What waits keeps its place. */
  public void resize(double bytesPerSecond) {
    scheduler.pace(limiter, bytesPerSecond);
  }
}
