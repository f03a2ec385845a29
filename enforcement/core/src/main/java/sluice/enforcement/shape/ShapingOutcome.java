package sluice.enforcement.shape;

import org.jspecify.annotations.Nullable;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.PolicyEventLog;
import sluice.policy.model.Policy;
import sluice.spi.host.Log;
import sluice.spi.shape.ShapedVersion;

/**
 * The result of shaping one message in a broker: what to send, and the reason for any failure.
 * Immutable.
 */
final class ShapingOutcome {
  /** What to send; null for the original. */
  final @Nullable ShapedVersion version;

  /** Why the chain could not be applied; null if it was. */
  private final @Nullable String failure;

  ShapingOutcome(@Nullable ShapedVersion version, @Nullable Throwable failure) {
    this.version = version;
    this.failure = failure == null ? null : Log.reasonOf(failure);
  }

  /** Counts one delivery, which has waited that long for its shaper. */
  void count(PolicyEventLog events, Policy policy, long waitedNanos) {
    if (failure != null) {
      events.unshaped(
          JvmRole.BROKER,
          policy,
          version == null
              ? "went as it was"
              : "went without all that the policy could have removed",
          failure);
    } else if (version != null) {
      events.shaped(JvmRole.BROKER, policy, waitedNanos);
    }
  }
}
