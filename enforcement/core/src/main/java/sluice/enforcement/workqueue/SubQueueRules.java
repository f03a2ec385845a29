package sluice.enforcement.workqueue;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.FairShare;
import sluice.policy.model.Policy;

/**
 * All that the policy says about when and in which order some messages of a queue may go. Messages
 * whose rules have the same {@link #id} share a sub-queue. Filled in once, by the queue's sorter.
 */
public final class SubQueueRules {
  public int level;
  public int importance;

  /** The value of the {@code fair} property; null if the queue has no such rule. */
  public @Nullable String tenant;

  public double weight = 1;
  public FairShare.Cost cost = FairShare.Cost.MESSAGES;

  /** The policies that give a guaranteed share, a pause, a retry and a breaker, if any does. */
  public @Nullable Policy guaranteedBy;

  public @Nullable Policy pausedBy;
  public @Nullable Policy retryFrom;
  public @Nullable Policy breakerFrom;

  public final List<LimitKey> inFlightLimits = new ArrayList<>(0);
  public final List<LimitKey> rateLimits = new ArrayList<>(0);

  /** The rules for the same messages once they are {@link #olderFromNanos} old; null for none. */
  public @Nullable SubQueueRules older;

  public long olderFromNanos;

  private @Nullable String id;

  public String id() {
    if (id == null) {
      // It is built and hashed for each message, so it leaves out the rules that do not apply.
      StringBuilder text = new StringBuilder().append(level).append(importance);
      if (tenant != null) {
        text.append(tenant.length()).append(':').append(tenant);
      }
      if (weight != 1) {
        text.append('w').append(Double.doubleToLongBits(weight));
      }
      append(text, 'g', guaranteedBy);
      append(text, 'r', retryFrom);
      append(text, 'b', breakerFrom);
      text.append(pausedBy == null ? "" : "p");
      if (!inFlightLimits.isEmpty() || !rateLimits.isEmpty()) {
        text.append(inFlightLimits).append(rateLimits);
      }
      if (older != null) {
        text.append('o').append(olderFromNanos).append(' ').append(older.id());
      }
      id = text.toString();
    }
    return id;
  }

  private static void append(StringBuilder text, char rule, @Nullable Policy from) {
    if (from != null) {
      text.append(rule).append(idOf(from));
    }
  }

  /** The values that tell these messages from others under the same policies, for a report. */
  String key() {
    return Stream.concat(
            Stream.of(tenant == null ? "" : tenant),
            Stream.concat(inFlightLimits.stream(), rateLimits.stream()).map(limit -> limit.sharer))
        .filter(value -> !value.isEmpty())
        .distinct()
        .collect(Collectors.joining(", "));
  }

  /** Tells policies apart by what they match, which a reload leaves as it is. */
  static int idOf(@Nullable Policy policy) {
    return policy == null ? 0 : policy.when.textHash();
  }
}
