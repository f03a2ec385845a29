package sluice.enforcement.workqueue;

import org.jspecify.annotations.Nullable;

/**
 * Tells a queue's scheduler how one delivery ends, for its breaker and for shares of time. Any
 * thread may call, also under the provider's locks.
 */
public final class ScheduledDelivery {
  private final SubQueueScheduler scheduler;
  private final @Nullable CircuitBreaker breaker;
  private final long successesBefore;
  private final long sentNanos;
  private final ReadySubQueues.Tenant tenant;
  private final double weight;
  private final double estimateNanos;

  ScheduledDelivery(
      SubQueueScheduler scheduler,
      SubQueue from,
      @Nullable CircuitBreaker breaker,
      double estimateNanos,
      long sentNanos) {
    this.scheduler = scheduler;
    this.breaker = breaker;
    this.successesBefore = breaker == null ? 0 : breaker.successesEver();
    this.sentNanos = sentNanos;
    this.tenant = from.flow.tenant;
    this.weight = from.rules.weight;
    this.estimateNanos = estimateNanos;
  }

  /** See {@link Deliveries#fail}. */
  public boolean failed(Object id, boolean isLast, long nowNanos) {
    synchronized (scheduler) {
      return breaker != null && breaker.failed(id, successesBefore, isLast, nowNanos);
    }
  }

  /**
   * Ends the delivery. Call it once.
   *
   * @param serviceNanos how long the consumer has worked on the message
   */
  public void settled(Object id, boolean succeeded, long serviceNanos, long nowNanos) {
    boolean closes;
    synchronized (scheduler) {
      if (estimateNanos > 0) {
        scheduler.ready.correct(tenant, weight, estimateNanos, serviceNanos);
      }
      closes = breaker != null && succeeded && breaker.succeeded(id, sentNanos, nowNanos);
    }
    if (closes && breaker != null) {
      breaker.wake.run();
    }
  }
}
