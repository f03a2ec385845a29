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
import sluice.enforcement.meter.Ledger;
import sluice.enforcement.meter.Passage;
import sluice.enforcement.meter.Side;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;
import sluice.policy.model.Mode;
import sluice.policy.model.Snapshot;
import sluice.policy.model.SubscriberCap;
import sluice.policy.resolve.Decision;
import sluice.policy.resolve.FleetTraffic;
import sluice.policy.text.Printable;

/**
 * A JVM's subscribers, and who may join them. It knows them with or without a cap, since an edit
 * can add one. Its lock comes before a cap's.
 */
public final class Roll {
  private final LongSupplier clock;
  private final Set<Seat> seats = new HashSet<>();
  private volatile Rules rules = new Rules(Snapshot.OFF, "", Collections.emptyList());

  public Roll(Ledger ledger, LongSupplier clock) {
    this.clock = clock;
    ledger.listen(this::delivered);
  }

  /** Counts everyone again. Nobody loses a place. */
  public synchronized void adopt(Snapshot snapshot, String node) {
    long now = clock.getAsLong();
    Map<String, Cap> before =
        rules.caps.stream().collect(Collectors.toMap(cap -> cap.rule().name, cap -> cap));
    List<Cap> caps = new ArrayList<>();
    for (SubscriberCap rule :
        snapshot.mode == Mode.OFF ? Collections.<SubscriberCap>emptyList() : snapshot.caps) {
      Cap cap = before.getOrDefault(rule.name, new Cap(rule, now));
      cap.follow(rule, now);
      caps.add(cap);
    }

    rules = new Rules(snapshot, node, caps);
    for (Seat seat : seats) {
      seat.counts = rules.countsOf(seat);
      count(seat, 1);
    }
  }

  public List<Cap> caps() {
    return Collections.unmodifiableList(rules.caps);
  }

  /** Whether the cap counts such a subscriber. */
  public boolean counts(Cap cap, Client client, Address address) {
    return isCounted(client, address) && rules.decide(client, address).meets(cap.rule().when);
  }

  /**
   * Gives a new subscriber a place. Takes all that it subscribes to, which counts as one
   * subscriber.
   */
  public synchronized Seat admit(Client client, List<Address> addresses) throws NoRoomException {
    Seat seat = seatFor(client, addresses);
    for (Map.Entry<Cap, Set<String>> count : seat.counts.entrySet()) {
      Cap cap = count.getKey();
      SubscriberCap rule = cap.rule();
      if (cap.isFull(count.getValue()) && rules.importanceOf(seat) < rule.exempt) {
        cap.turnAway(seat, rules.snapshot.enforced);
        if (rules.snapshot.enforced) {
          throw new NoRoomException(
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
    return add(seat);
  }

  /** As {@link #admit}, for one who was there before and is never refused. */
  public synchronized Seat readmit(Client client, List<Address> addresses) {
    return add(seatFor(client, addresses));
  }

  synchronized void remove(Seat seat) {
    if (seats.remove(seat)) {
      count(seat, -1);
    }
  }

  private Seat seatFor(Client client, List<Address> addresses) {
    Seat seat =
        new Seat(
            this,
            client,
            addresses.stream()
                .filter(address -> isCounted(client, address))
                .collect(Collectors.toList()));
    seat.counts = rules.countsOf(seat);
    return seat;
  }

  private Seat add(Seat seat) {
    if (!seat.addresses.isEmpty()) {
      seats.add(seat);
      count(seat, 1);
      seat.counts.keySet().forEach(cap -> cap.welcome(seat));
    }
    return seat;
  }

  private void count(Seat seat, int change) {
    seat.counts.forEach((cap, keys) -> cap.count(keys, change, clock.getAsLong()));
  }

  private void delivered(Passage passage, long messages) {
    for (Cap cap : rules.caps) {
      if (cap.rule().control != null
          && passage.side == Side.BROKER
          && passage.outward
          && counts(cap, passage.client, passage.address)) {
        cap.deliver(passage.pipe, messages);
      }
    }
  }

  private boolean isCounted(Client client, Address address) {
    return client.bridge == null
        && !address.isTemporary()
        && !address.isReserved()
        && !FleetTraffic.isExempt(rules.snapshot, client, address);
  }

  /** The caps of one snapshot. */
  private static final class Rules {
    final Snapshot snapshot;
    final List<Cap> caps;
    private final String node;

    Rules(Snapshot snapshot, String node, List<Cap> caps) {
      this.snapshot = snapshot;
      this.node = node;
      this.caps = caps;
    }

    Map<Cap, Set<String>> countsOf(Seat seat) {
      Map<Cap, Set<String>> counts = new LinkedHashMap<>(2);
      if (caps.isEmpty()) {
        return counts;
      }
      for (Address address : seat.addresses) {
        Decision decision = decide(seat.client, address);
        caps.stream()
            .filter(cap -> decision.meets(cap.rule().when))
            .forEach(
                cap ->
                    counts
                        .computeIfAbsent(cap, unused -> new HashSet<>(2))
                        .add(cap.countOf(seat.client, address)));
      }
      return counts;
    }

    /** That of a message which no selector singles out, at its least important address. */
    int importanceOf(Seat seat) {
      return seat.addresses.stream()
          .mapToInt(address -> decide(seat.client, address).spread().usual)
          .min()
          .orElse(0);
    }

    /** While the file is observed, only its trial has the policies. */
    Decision decide(Client client, Address address) {
      return new Decision(
          snapshot.enforced ? snapshot : snapshot.whole(),
          node,
          Operation.SUBSCRIBE,
          client,
          address);
    }
  }
}
