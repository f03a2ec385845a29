package sluice.enforcement.meter;

import static java.util.Objects.requireNonNull;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.policy.match.Address;
import sluice.policy.match.Client;

/**
 * All that was measured in this JVM. Its size depends on the policy file and on the gates that
 * exist, not on how many came and went. Its lock is innermost.
 */
public final class Ledger {
  /** Stands for every temporary destination. */
  public static final Address TEMPORARY =
      Address.of(Address.Kind.EITHER, "(temporary)").asTemporary();

  /** Policies that an edit has removed stay for a last report, up to this many. */
  private static final int REMOVED_KEPT = 100;

  private final Map<Side, Map<String, Meter>> meters = new EnumMap<>(Side.class);
  private final Set<Tab.Stub> open = new HashSet<>();
  private final ReferenceQueue<Tab> gone = new ReferenceQueue<>();
  private final Census<Passage> classes =
      new Census<>(passage -> Arrays.asList(passage.pipe, passage.importance));
  private final Census<Address> destinations =
      new Census<>(address -> Arrays.asList(address.name, address.kind));
  private final Census<Client> clients = new Census<>(client -> client.key);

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

  public synchronized Tab open(Passage passage, List<String> policies) {
    closeGone();
    Tab tab =
        new Tab(
            passage,
            policies.stream().map(name -> meter(passage.side, name)).toArray(Meter[]::new),
            gone);
    open.add(tab.stub);
    return tab;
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

  /** Starts from nothing, for when Sluice is attached again. No gate may count meanwhile. */
  public synchronized void clear() {
    open.clear();
    meters.values().forEach(Map::clear);
    Stream.of(classes, destinations, clients).forEach(Census::clear);
  }

  /** Adds up the tabs, and returns the meters by side and name. The volumes are then fresh too. */
  public synchronized List<Meter> settle() {
    closeGone();
    open.forEach(this::enter);
    List<Meter> all = new ArrayList<>();
    meters.values().forEach(byName -> all.addAll(new TreeMap<>(byName).values()));
    all.forEach(Meter::settleJitter);
    return all;
  }

  /** By pipe and importance. */
  public synchronized List<Volume<Passage>> classes() {
    return classes.read();
  }

  public synchronized List<Volume<Address>> destinations() {
    return destinations.read();
  }

  public synchronized List<Volume<Client>> clients() {
    return clients.read();
  }

  private void closeGone() {
    for (Reference<? extends Tab> stub; (stub = gone.poll()) != null; ) {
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
