package sluice.agent.runtime;

import java.util.ArrayList;
import java.util.List;
import sluice.enforcement.drop.Drop;
import sluice.enforcement.drop.WaitingMessage;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.MetricsRegistry;
import sluice.enforcement.metrics.PolicyMetrics;
import sluice.enforcement.metrics.TimerKind;
import sluice.policy.model.Policy;
import sluice.spi.host.Printable;
import sluice.spi.message.Address;

/**
 * Counts the messages that each policy drops, shapes or refuses. It logs a policy's first drop and
 * its first failure to shape.
 */
public final class PolicyEventLog {
  private static final MetricsRegistry METRICS = AgentRuntime.get().enforcer.metrics;

  private PolicyEventLog() {}

  /** Counts a dropped message. {@code key} is the policy's setting that dropped it. */
  public static void dropped(JvmRole role, Policy policy, String key, Address address) {
    PolicyMetrics policyMetrics = METRICS.policyMetrics(role, policy.name);
    if (policyMetrics.get(CounterKind.DROPPED) == 0) {
      String name = Printable.quoted(policy.name);
      Log.once(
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
  public static void shaped(JvmRole role, Policy policy, long nanos) {
    PolicyMetrics policyMetrics = METRICS.policyMetrics(role, policy.name);
    policyMetrics.add(CounterKind.SHAPED, 1);
    policyMetrics.time(TimerKind.SHAPING, nanos);
  }

  /**
   * Counts a message that could not be shaped. Only the first is logged, since a reason can hold
   * words from the message.
   *
   * @param fate what became of the message, as in "went as it was"
   */
  public static void unshaped(JvmRole role, Policy policy, String fate, String reason) {
    METRICS.policyMetrics(role, policy.name).add(CounterKind.UNSHAPED, 1);
    String name = Printable.quoted(policy.name);
    Log.once(
        "shaping " + name,
        "policy "
            + name
            + " could not shape a message, which "
            + fate
            + ": "
            + reason.substring(0, Math.min(reason.length(), 200))
            + " -- further ones are only counted");
  }

  public static void refused(Policy policy) {
    METRICS.policyMetrics(JvmRole.APPLICATION, policy.name).add(CounterKind.REFUSED, 1);
  }

  /**
   * Carries out each drop and counts it. One that fails does not stop the others. Returns those
   * that the broker could not expire, which the caller must put back.
   */
  public static <T extends WaitingMessage> List<Drop<T>> carryOut(
      List<Drop<T>> drops, Disposal<T> disposal) {
    List<Drop<T>> refused = new ArrayList<>();
    for (Drop<T> drop : drops) {
      try {
        if ((drop.expires && !refused.isEmpty()) || !disposal.dispose(drop)) {
          refused.add(drop);
        } else {
          dropped(JvmRole.BROKER, drop.policy, drop.cause.key, drop.message.address());
        }
      } catch (Exception | LinkageError fault) {
        Log.fault("dropping", fault);
      }
    }
    return refused;
  }

  /**
   * A provider's way to discard or expire a message that has been taken out of its queue or
   * subscription.
   */
  public interface Disposal<T extends WaitingMessage> {
    /**
     * Disposes of the message. False, with nothing done, if there is no room for it as a dead
     * letter.
     */
    boolean dispose(Drop<T> drop) throws Exception;
  }
}
