package sluice.enforcement.workqueue;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.LimiterChain;
import sluice.enforcement.schedule.Scheduler;
import sluice.policy.model.PolicySnapshot;

/** The limits of the policy in force, which all queues and gates share. */
public interface SharedLimits {
  /** Another object after each change of policy. */
  PolicySnapshot snapshot();

  /** The limiters of those allowances, without any that the policy no longer has. */
  LimiterChain rateLimiters(List<LimitKey> keys, String client, int importance);

  /** The rates of those allowances and their policies, in words. */
  String describeRates(List<LimitKey> keys);

  /** Null if the policy no longer has that limit. */
  @Nullable InFlightLimiter inFlightLimiter(LimitKey key);

  /** The scheduler that grants reservations at the rate limiters. */
  Scheduler scheduler();
}
