package sluice.enforcement.workqueue;

import java.util.function.Supplier;

/**
 * One allowance of {@code limit.in-flight}. It only looks whether there is room; the gate takes it.
 */
final class InFlightConstraint extends Constraint {
  private static final long NOT_OFFERED = Long.MIN_VALUE;

  private final LimitKey key;
  private final Supplier<SharedLimits> limits;

  /**
   * Since when a message is on offer that only a consumer with an unfinished batch may take. Other
   * consumers wait behind it meanwhile, so an offer that is not taken soon is withdrawn.
   */
  private long offeredNanos = NOT_OFFERED;

  InFlightConstraint(LimitKey key, Supplier<SharedLimits> limits) {
    this.key = key;
    this.limits = limits;
  }

  @Override
  long nanosUntilOpen(ScheduledMessage message, long nowNanos) {
    InFlightLimiter limiter = limits.get().inFlightLimiter(key);
    if (limiter == null || limiter.hasRoom(key.sharer, wake)) {
      offeredNanos = NOT_OFFERED;
      return 0;
    }
    long untilStalled = limiter.nanosUntilAHolderStalls(key.sharer, nowNanos);
    if (untilStalled > 0) {
      return Math.min(untilStalled, RECHECK_NANOS);
    }
    offeredNanos = offeredNanos == NOT_OFFERED ? nowNanos : offeredNanos;
    if (nowNanos - offeredNanos < InFlightLimiter.OFFER_NANOS) {
      return 0;
    }
    offeredNanos = NOT_OFFERED;
    return RECHECK_NANOS;
  }

  @Override
  void dispatched(long nowNanos) {
    offeredNanos = NOT_OFFERED;
  }

  @Override
  String reason() {
    return DeliveryLimits.IN_FLIGHT;
  }

  @Override
  void close() {
    InFlightLimiter limiter = limits.get().inFlightLimiter(key);
    if (limiter != null) {
      limiter.stopWaiting(key.sharer, wake);
    }
  }
}
