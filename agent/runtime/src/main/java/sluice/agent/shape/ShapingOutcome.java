package sluice.agent.shape;

import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.PolicyEventLog;
import sluice.enforcement.metrics.JvmRole;
import sluice.policy.model.Policy;

/**
 * The result of shaping one message in a broker: what to send, and the reason for any failure.
 * Immutable.
 */
final class ShapingOutcome<V extends ShapedVersion> {
  /** What to send; null for the original. */
  final @Nullable V version;

  /** Why the chain could not be applied; null if it was. */
  private final @Nullable String failure;

  ShapingOutcome(@Nullable V version, @Nullable Throwable failure) {
    this.version = version;
    this.failure = failure == null ? null : Log.reasonOf(failure);
  }

  /** Counts one delivery, which has waited that long for its shaper. */
  void count(Policy policy, long waitedNanos) {
    if (failure != null) {
      PolicyEventLog.unshaped(
          JvmRole.BROKER,
          policy,
          version == null
              ? "went as it was"
              : "went without all that the policy could have removed",
          failure);
    } else if (version != null) {
      PolicyEventLog.shaped(JvmRole.BROKER, policy, waitedNanos);
    }
  }
}
