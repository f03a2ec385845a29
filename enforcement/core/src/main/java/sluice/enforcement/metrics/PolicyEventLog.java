package sluice.enforcement.metrics;

import sluice.policy.model.Policy;
import sluice.spi.host.Log;
import sluice.spi.host.Printable;
import sluice.spi.message.Address;

/**
 * Counts the messages that each policy drops, shapes or refuses. It logs a policy's first drop and
 * its first failure to shape.
 */
public final class PolicyEventLog {
  private final MetricsRegistry metrics;
  private final Log log;

  public PolicyEventLog(MetricsRegistry metrics, Log log) {
    this.metrics = metrics;
    this.log = log;
  }

  /** Counts a dropped message. {@code key} is the policy's setting that dropped it. */
  public void dropped(JvmRole role, String policy, String key, Address address) {
    PolicyMetrics policyMetrics = metrics.policyMetrics(role, policy);
    if (policyMetrics.get(CounterKind.DROPPED) == 0) {
      String name = Printable.quoted(policy);
      log.once(
          "dropping " + name,
          "policy "
              + name
              + " dropped a message of "
              + Printable.quoted(address.name)
              + " ("
              + key
              + ") -- further ones are only counted");
    }
    policyMetrics.add(CounterKind.DROPPED, 1);
  }

  /** Counts a shaped message, which waited {@code nanos} for its shaper. */
  public void shaped(JvmRole role, Policy policy, long nanos) {
    PolicyMetrics policyMetrics = metrics.policyMetrics(role, policy.name);
    policyMetrics.add(CounterKind.SHAPED, 1);
    policyMetrics.time(TimerKind.SHAPING, nanos);
  }

  /**
   * Counts a message that could not be shaped. Only the first is logged, since a reason can hold
   * words from the message.
   *
   * @param fate what became of the message, as in "went as it was"
   */
  public void unshaped(JvmRole role, Policy policy, String fate, String reason) {
    metrics.policyMetrics(role, policy.name).add(CounterKind.UNSHAPED, 1);
    String name = Printable.quoted(policy.name);
    log.once(
        "shaping " + name,
        "policy "
            + name
            + " could not shape a message, which "
            + fate
            + ": "
            + reason.substring(0, Math.min(reason.length(), 200))
            + " -- further ones are only counted");
  }

  public void refused(Policy policy) {
    metrics.policyMetrics(JvmRole.APPLICATION, policy.name).add(CounterKind.REFUSED, 1);
  }
}
