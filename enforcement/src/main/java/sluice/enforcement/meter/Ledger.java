package sluice.enforcement.meter;

import static java.util.Objects.requireNonNull;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.policy.match.Address;
import sluice.policy.match.Client;

/**
 * All that was measured in this JVM. Its size depends on the policy file and on the gates that
 * exist, not on how many came and went. Only a cap's lock comes after its own.
 */
public final class Ledger {
  /** Stands for every temporary destination. */
  public static final Address TEMPORARY =
      Address.of(Address.Kind.EITHER, "(temporary)").asTemporary();

  /** Policies that an edit has removed stay for a last report, up to this many. */
  private static final int REMOVED_KEPT = 100;

  private final Map<Side, Map<String, Meter>> meters = new EnumMap<>(Side.class);
  private final Lock lock = new ReentrantLock();
  private final Set<Tab.Stub> open = ConcurrentHashMap.newKeySet();
  private final ReferenceQueue<Tab> gone = new ReferenceQueue<>();
  private final Census<Passage> classes =
      new Census<>(passage -> Arrays.asList(passage.pipe, passage.importance));
  private final Census<Address> destinations =
      new Census<>(address -> Arrays.asList(address.name, address.kind));
  private final Census<Client> clients = new Census<>(client -> client.key);

  private volatile ObjLongConsumer<Passage> listener = (passage, messages) -> {};

  public Ledger() {
    for (Side side : Side.values()) {
      meters.put(side, new ConcurrentHashMap<>());
    }
  }

  public Meter meter(Side side, String policy) {
    Map<String, Meter> byName = requireNonNull(meters.get(side));
    Meter known = byName.get(policy);
    return known != null ? known : byName.computeIfAbsent(policy, name -> new Meter(side, name));
  }

  /** Waits for no reader, since a gate calls it under a lock of its provider's. */
  public Tab open(Passage passage, List<String> policies) {
    if (lock.tryLock()) {
      try {
        // More than it opens, so that none pile up while nobody reads.
        closeGone(2);
      } finally {
        lock.unlock();
      }
    }
    Tab tab =
        new Tab(
            passage,
            policies.stream().map(name -> meter(passage.side, name)).toArray(Meter[]::new),
            gone);
    open.add(tab.stub);
    return tab;
  }

  /**
   * Takes what hears of messages as they are added up. It runs under the ledger's lock, so it may
   * take only an innermost one.
   */
  public void listen(ObjLongConsumer<Passage> action) {
    listener = action;
  }

  /** Takes the names in a new version of the file. */
  public void retain(Set<String> policies) {
    for (Map<String, Meter> byName : meters.values()) {
      byName.keySet().stream()
          .filter(name -> !policies.contains(name) && !name.equals(Meter.UNMATCHED))
          .skip(REMOVED_KEPT)
          .collect(Collectors.toList())
          .forEach(byName::remove);
    }
  }

  /** Starts from nothing, for when Sluice is attached again. */
  public void clear() {
    lock.lock();
    try {
      open.clear();
      meters.values().forEach(Map::clear);
      Stream.of(classes, destinations, clients).forEach(Census::clear);
    } finally {
      lock.unlock();
    }
  }

  /** Adds up the tabs, and returns the meters by side and name. The volumes are then fresh too. */
  public List<Meter> settle() {
    return locked(
        () -> {
          closeGone(Integer.MAX_VALUE);
          open.forEach(this::enter);
          List<Meter> all = new ArrayList<>();
          meters.values().forEach(byName -> all.addAll(new TreeMap<>(byName).values()));
          all.forEach(Meter::settleJitter);
          return all;
        });
  }

  /** By pipe and importance. */
  public List<Volume<Passage>> classes() {
    return locked(classes::read);
  }

  public List<Volume<Address>> destinations() {
    return locked(destinations::read);
  }

  public List<Volume<Client>> clients() {
    return locked(clients::read);
  }

  private <T> T locked(Supplier<T> reading) {
    lock.lock();
    try {
      return reading.get();
    } finally {
      lock.unlock();
    }
  }

  private void closeGone(int most) {
    Reference<? extends Tab> stub;
    for (int closed = 0; closed < most && (stub = gone.poll()) != null; closed++) {
      if (open.remove(stub)) {
        enter((Tab.Stub) stub);
      }
    }
  }

  private void enter(Tab.Stub stub) {
    long messages = stub.takeMessages();
    long bytes = stub.takeBytes();
    long prompt = stub.takePrompt();
    if (messages == 0 && bytes == 0 && prompt == 0) {
      return;
    }
    Passage passage = stub.passage;
    boolean outward = passage.outward;
    listener.accept(passage, messages);
    for (Meter meter : stub.meters) {
      meter.add(outward ? Count.DELIVERED : Count.SENT, messages);
      meter.add(outward ? Count.DELIVERED_BYTES : Count.SENT_BYTES, bytes);
      if (prompt > 0) {
        meter.durations(passage.waiting()).recordZeros(prompt);
      }
      if (outward) {
        meter.weighJitter(stub.jitterNanos(), messages);
      }
    }
    classes.of(passage.side, passage).add(outward, messages, bytes);
    destinations
        .of(passage.side, passage.address.isTemporary() ? TEMPORARY : passage.address)
        .add(outward, messages, bytes);
    clients.of(passage.side, passage.client).add(outward, messages, bytes);
  }
}
