package sluice.enforcement.drop;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.DropRules;
import sluice.policy.resolve.PolicyResolver;
import sluice.spi.drop.WaitingMessage;
import sluice.spi.message.Address;
import sluice.spi.message.MessageView;

/**
 * The policy files under which the messages of one queue have waited. A drop rule spares a message
 * that one of those files did not put under that rule, whichever part of the file has changed
 * since. Earlier files are read with the conditions that hold now, so a condition spares nothing.
 * Not thread-safe.
 */
public final class PolicyHistory {
  private static final int MOST_EDITS = 32;
  private static final int REMEMBERED_ADDRESSES = 1024;

  private final BiFunction<PolicySnapshot, Address, PolicyResolver> decide;

  /** Oldest first. */
  private final List<Edit> edits = new ArrayList<>();

  private @Nullable PolicySnapshot present;

  /**
   * Starts with no edits.
   *
   * @param decide resolves a file's policies for the queue's messages of one address
   */
  public PolicyHistory(BiFunction<PolicySnapshot, Address, PolicyResolver> decide) {
    this.decide = decide;
  }

  /** Called when the file, its conditions or the queue's owner has changed. */
  public void adopt(PolicySnapshot next, long nowNanos) {
    if (present != null && (present.mode != next.mode || !present.policies.equals(next.policies))) {
      edits.add(new Edit(present, nowNanos));
    }
    present = next;
    if (edits.size() > MOST_EDITS) {
      edits.remove(0);
      // What waited through an edit that is forgotten is spared.
      edits.get(0).before = PolicySnapshot.OFF;
    }
    for (Edit edit : edits) {
      edit.before = edit.before.whileHolding(next.holding);
      edit.resolvers.clear();
    }
  }

  public long[] momentsNanos() {
    return edits.stream().mapToLong(edit -> edit.nanos).toArray();
  }

  /** Whether a message that arrived then has waited through an edit. */
  public boolean follow(long arrivedNanos) {
    return !edits.isEmpty() && edits.get(edits.size() - 1).follows(arrivedNanos);
  }

  /**
   * Whether an edit put the message under the rule while it waited.
   *
   * @param rule the rule that sets one policy key for the message now
   * @param key reads the rule for that key from other settings
   */
  public boolean spare(
      Policy rule,
      Function<DropRules, @Nullable Policy> key,
      Address address,
      MessageView message,
      long arrivedNanos) {
    for (Edit edit : edits) {
      if (edit.follows(arrivedNanos)
          && !edit.isSame(
              key.apply(edit.policyResolver(address).effectiveSettings(message).drops), rule)) {
        return true;
      }
    }
    return false;
  }

  /**
   * The most messages that a {@code max-backlog} rule for the whole queue could spare.
   *
   * @param any one of the queue's messages
   */
  public long mostSparedBy(Policy rule, WaitingMessage any) {
    long most = 0;
    for (Edit edit : edits) {
      PolicyResolver before = edit.policyResolver(any.address());
      if (!before.dropsAlike()
          || !edit.isSame(before.effectiveSettings(any).drops.maxBacklogFrom, rule)) {
        most = Math.max(most, edit.mostWaiting);
      }
    }
    return most;
  }

  /** Notes an upper bound on the messages that are left from before the latest edit. */
  public void noteWaiting(long most) {
    edits.forEach(edit -> edit.mostWaiting = Math.min(edit.mostWaiting, most));
  }

  /** Forgets all edits, once no message is left from before one. */
  public void clear() {
    edits.clear();
  }

  private final class Edit {
    final long nanos;
    final Map<Address, PolicyResolver> resolvers = new HashMap<>(2);
    private final Map<List<Policy>, Boolean> comparisons = new HashMap<>(2);
    PolicySnapshot before;
    long mostWaiting = Long.MAX_VALUE;

    Edit(PolicySnapshot before, long nanos) {
      this.before = before;
      this.nanos = nanos;
    }

    boolean follows(long arrivedNanos) {
      return arrivedNanos == ArrivalTimes.UNSEEN || arrivedNanos - nanos < 0;
    }

    PolicyResolver policyResolver(Address address) {
      if (resolvers.size() >= REMEMBERED_ADDRESSES) {
        resolvers.clear();
      }
      return resolvers.computeIfAbsent(address, unused -> decide.apply(before, address));
    }

    boolean isSame(@Nullable Policy earlier, Policy rule) {
      return earlier != null
          && comparisons.computeIfAbsent(
              Arrays.asList(earlier, rule), unused -> describe(earlier).equals(describe(rule)));
    }

    private String describe(Policy rule) {
      return Objects.toString(
          Arrays.asList(rule.when, rule.maxDelayNanos, rule.maxBacklog, rule.replace));
    }
  }
}
