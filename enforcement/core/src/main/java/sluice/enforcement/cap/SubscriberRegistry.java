package sluice.enforcement.cap;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.MetricsRegistry;
import sluice.enforcement.metrics.TrafficLabels;
import sluice.policy.model.Mode;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.SubscriberCap;
import sluice.policy.resolve.ControlTraffic;
import sluice.policy.resolve.PolicyResolver;
import sluice.spi.cap.CapExceededException;
import sluice.spi.host.Printable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * Tracks a JVM's subscribers, and admits or refuses new ones according to the caps. It tracks them
 * even without a cap, since an edit can add one. Its lock comes before a cap's.
 */
public final class SubscriberRegistry {
  private final LongSupplier clock;
  private final Set<SubscriberSlot> slots = new HashSet<>();
  private volatile Rules rules = new Rules(PolicySnapshot.OFF, "", Collections.emptyList());

  public SubscriberRegistry(MetricsRegistry metrics, LongSupplier clock) {
    this.clock = clock;
    metrics.listen(this::delivered);
  }

  /** Counts all subscribers again under a new snapshot. None is removed. */
  public synchronized void adopt(PolicySnapshot snapshot, String node) {
    long now = clock.getAsLong();
    Map<String, CapCounter> before =
        rules.caps.stream().collect(Collectors.toMap(cap -> cap.rule().name, cap -> cap));
    List<CapCounter> caps = new ArrayList<>();
    for (SubscriberCap rule :
        snapshot.mode == Mode.OFF ? Collections.<SubscriberCap>emptyList() : snapshot.caps) {
      CapCounter cap = before.getOrDefault(rule.name, new CapCounter(rule, now));
      cap.follow(rule, now);
      caps.add(cap);
    }

    rules = new Rules(snapshot, node, caps);
    for (SubscriberSlot slot : slots) {
      slot.counts = rules.countsOf(slot);
      count(slot, 1);
    }
  }

  public List<CapCounter> caps() {
    return Collections.unmodifiableList(rules.caps);
  }

  /** Whether the cap counts such a subscriber. */
  public boolean counts(CapCounter cap, Client client, Address address) {
    return isCounted(client, address) && rules.decide(client, address).meets(cap.rule().when);
  }

  /**
   * Admits a new subscriber, or throws if a cap is full. It counts as one subscriber, however many
   * addresses it has.
   */
  public synchronized SubscriberSlot admit(Client client, List<Address> addresses)
      throws CapExceededException {
    SubscriberSlot slot = slotFor(client, addresses);
    for (Map.Entry<CapCounter, Set<String>> count : slot.counts.entrySet()) {
      CapCounter cap = count.getKey();
      SubscriberCap rule = cap.rule();
      if (cap.isFull(count.getValue()) && rules.importanceOf(slot) < rule.exempt) {
        cap.noteRefused(slot, rules.snapshot.enforced);
        if (rules.snapshot.enforced) {
          throw new CapExceededException(
              "Sluice's subscriber cap "
                  + Printable.quoted(rule.name)
                  + " of "
                  + cap.limit()
                  + " per "
                  + rule.per
                  + " is reached; try again later");
        }
      }
    }
    return add(slot);
  }

  /** As {@link #admit}, for one who was there before and is never refused. */
  public synchronized SubscriberSlot readmit(Client client, List<Address> addresses) {
    return add(slotFor(client, addresses));
  }

  synchronized void remove(SubscriberSlot slot) {
    if (slots.remove(slot)) {
      count(slot, -1);
    }
  }

  private SubscriberSlot slotFor(Client client, List<Address> addresses) {
    SubscriberSlot slot =
        new SubscriberSlot(
            this,
            client,
            addresses.stream()
                .filter(address -> isCounted(client, address))
                .collect(Collectors.toList()));
    slot.counts = rules.countsOf(slot);
    return slot;
  }

  private SubscriberSlot add(SubscriberSlot slot) {
    if (!slot.addresses.isEmpty()) {
      slots.add(slot);
      count(slot, 1);
      slot.counts.keySet().forEach(cap -> cap.noteAdmitted(slot));
    }
    return slot;
  }

  private void count(SubscriberSlot slot, int change) {
    slot.counts.forEach((cap, keys) -> cap.count(keys, change, clock.getAsLong()));
  }

  private void delivered(TrafficLabels labels, long messages) {
    for (CapCounter cap : rules.caps) {
      if (cap.rule().control != null
          && labels.side == JvmRole.BROKER
          && labels.outward
          && counts(cap, labels.client, labels.address)) {
        cap.deliver(labels.link, messages);
      }
    }
  }

  private boolean isCounted(Client client, Address address) {
    return client.bridge == null
        && !address.isTemporary()
        && !address.isReserved()
        && !ControlTraffic.isExempt(rules.snapshot, client, address);
  }

  /** The caps of one snapshot. */
  private static final class Rules {
    final PolicySnapshot snapshot;
    final List<CapCounter> caps;
    private final String node;

    Rules(PolicySnapshot snapshot, String node, List<CapCounter> caps) {
      this.snapshot = snapshot;
      this.node = node;
      this.caps = caps;
    }

    Map<CapCounter, Set<String>> countsOf(SubscriberSlot slot) {
      if (caps.isEmpty()) {
        return Collections.emptyMap();
      }
      Map<CapCounter, Set<String>> counts = new LinkedHashMap<>(2);
      for (Address address : slot.addresses) {
        PolicyResolver resolver = decide(slot.client, address);
        caps.stream()
            .filter(cap -> resolver.meets(cap.rule().when))
            .forEach(
                cap ->
                    counts
                        .computeIfAbsent(cap, unused -> new HashSet<>(2))
                        .add(cap.countOf(slot.client, address)));
      }
      return Collections.unmodifiableMap(counts);
    }

    /**
     * The subscriber's importance: that of a message which no selector singles out, at its least
     * important address.
     */
    int importanceOf(SubscriberSlot slot) {
      return slot.addresses.stream()
          .mapToInt(address -> decide(slot.client, address).sortRequirements().usual)
          .min()
          .orElse(0);
    }

    /**
     * Resolves the policies for a subscriber. While the file is observed, only the whole snapshot
     * has them.
     */
    PolicyResolver decide(Client client, Address address) {
      return new PolicyResolver(
          snapshot.enforced ? snapshot : snapshot.withObserved(),
          node,
          Operation.SUBSCRIBE,
          client,
          address);
    }
  }
}
