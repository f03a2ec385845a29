package sluice.policy.parser;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import sluice.policy.model.Policy;
import sluice.spi.host.Printable;

/**
 * A hash of each policy and top-level key of one version of the policy file. Two outlines tell what
 * an edit has changed, without showing any value.
 */
public final class PolicyOutline {
  private static final int MOST_NAMED = 5;

  private final Map<String, Long> keys = new TreeMap<>();

  /** By name. A policy without one is known by its {@code when}, since its line can change. */
  private final Map<String, Entry> policies = new LinkedHashMap<>();

  void addKey(String key, long hash) {
    keys.merge(key, hash, Long::sum);
  }

  void addPolicy(Policy policy, long hash) {
    boolean isNamed = !policy.name.equals(policy.location.toString());
    Entry entry =
        policies.computeIfAbsent(
            isNamed ? "name " + policy.name : "when " + policy.when.textHash(),
            unused -> new Entry(isNamed ? Printable.quoted(policy.name) : policy.toString()));
    entry.hash = 31 * entry.hash + hash;
  }

  /** What differs from the earlier version, as in {@code added 'bulk'; changed the key mode}. */
  public String changesSince(PolicyOutline earlier) {
    List<String> added = new ArrayList<>();
    List<String> removed = new ArrayList<>();
    List<String> changed = new ArrayList<>();
    List<String> kept = new ArrayList<>();
    policies.forEach(
        (id, entry) -> {
          Entry before = earlier.policies.get(id);
          if (before == null) {
            added.add(entry.label);
            return;
          }
          kept.add(id);
          if (before.hash != entry.hash) {
            changed.add(entry.label);
          }
        });
    List<String> keptBefore = new ArrayList<>();
    earlier.policies.forEach(
        (id, entry) -> {
          if (policies.containsKey(id)) {
            keptBefore.add(id);
          } else {
            removed.add(entry.label);
          }
        });
    Set<String> changedKeys = new TreeSet<>(keys.keySet());
    changedKeys.addAll(earlier.keys.keySet());
    changedKeys.removeIf(
        key -> keys.getOrDefault(key, 0L).equals(earlier.keys.getOrDefault(key, 0L)));

    List<String> parts = new ArrayList<>();
    describe("added ", added, parts);
    describe("removed ", removed, parts);
    describe("changed ", changed, parts);
    if (!kept.equals(keptBefore)) {
      parts.add("changed the order of policies");
    }
    if (!changedKeys.isEmpty()) {
      parts.add(
          (changedKeys.size() == 1 ? "changed the key " : "changed the keys ")
              + String.join(", ", changedKeys));
    }
    return parts.isEmpty() ? "no policy or key has changed" : String.join("; ", parts);
  }

  private static void describe(String verb, List<String> labels, List<String> parts) {
    int named = Math.min(labels.size(), MOST_NAMED);
    if (named > 0) {
      parts.add(
          verb
              + String.join(", ", labels.subList(0, named))
              + (named < labels.size() ? " and " + (labels.size() - named) + " more" : ""));
    }
  }

  private static final class Entry {
    final String label;
    long hash;

    Entry(String label) {
      this.label = label;
    }
  }
}
