package sluice.enforcement.workqueue;

/** A {@code pause}. It never opens: when the policy ends it, the queue is sorted again. */
final class PauseConstraint extends Constraint {
  private final String policy;

  PauseConstraint(String policy) {
    this.policy = policy;
  }

  @Override
  long nanosUntilOpen(ScheduledMessage message, long nowNanos) {
    return RECHECK_NANOS;
  }

  @Override
  String reason() {
    return DeliveryLimits.pauseOf(policy);
  }
}
