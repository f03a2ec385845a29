package sluice.enforcement;

import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.EffectiveSettings;
import sluice.spi.message.MessageView;

/**
 * Records which policies of the file have matched a message, and which of the properties that they
 * name a message has carried. Any thread may call, and none takes a lock.
 */
public final class PolicyUsage {
  private volatile IdentityHashMap<Policy, Entry> entries = new IdentityHashMap<>();

  PolicyUsage() {}

  public static PolicyUsage of(Enforcer enforcer) {
    return enforcer.activePolicy().usage;
  }

  /**
   * Follows a new version of the file, before it is applied. A policy keeps its record while its
   * {@code when} and its properties stay the same.
   */
  public void follow(PolicySnapshot file) {
    Map<List<?>, Entry> known = new HashMap<>();
    entries.forEach(
        (policy, entry) ->
            known.merge(identityOf(policy), entry, (one, other) -> one.matched ? one : other));
    IdentityHashMap<Policy, Entry> next = new IdentityHashMap<>();
    for (Policy policy : file.withObserved().policies) {
      Entry before = known.get(identityOf(policy));
      next.put(policy, before != null ? before : new Entry(policy));
    }
    entries = next;
  }

  public boolean hasMatched(Policy policy) {
    Entry entry = entries.get(policy);
    return entry != null && entry.matched;
  }

  /** Whether messages have been asked for the policy's property, and none has had it. */
  public boolean isMissing(Policy policy, String property) {
    Entry entry = entries.get(policy);
    return entry != null
        && entry.asked
        && Stream.of(entry.properties)
            .anyMatch(each -> each.name.equals(property) && !each.carried);
  }

  void noteMatches(EffectiveSettings settings) {
    for (Policy policy : settings.countedBy) {
      Entry entry = entries.get(policy);
      if (entry != null && !entry.matched) {
        entry.matched = true;
      }
    }
  }

  /** Reads each property only until some message has carried it. It allocates nothing. */
  void noteProperties(EffectiveSettings settings, MessageView message) {
    for (int i = 0; i < settings.matched.size(); i++) {
      Policy policy = settings.matched.get(i);
      Entry entry =
          policy.keyProperties.isEmpty() || !usesProperties(settings, policy)
              ? null
              : entries.get(policy);
      if (entry == null) {
        continue;
      }
      for (Property property : entry.properties) {
        if (!property.carried && message.field(property.name) != null) {
          property.carried = true;
        }
      }
      if (!entry.asked) {
        entry.asked = true;
      }
    }
  }

  /** A policy can match at a stage where those keys do not count, or lose them to another. */
  private static boolean usesProperties(EffectiveSettings settings, Policy policy) {
    return settings.fairFrom == policy
        || settings.drops.replaceFrom == policy
        || (policy.keyProperties.containsKey("per") && settings.limitedBy.contains(policy));
  }

  private static List<?> identityOf(Policy policy) {
    return Arrays.asList(policy.when.textHash(), policy.keyProperties);
  }

  private static final class Entry {
    final Property[] properties;
    volatile boolean matched;
    volatile boolean asked;

    Entry(Policy policy) {
      properties =
          policy.keyProperties.values().stream().map(Property::new).toArray(Property[]::new);
    }
  }

  private static final class Property {
    final String name;
    volatile boolean carried;

    Property(String name) {
      this.name = name;
    }
  }
}
