package sluice.enforcement.metrics;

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
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Collects all counts and timings measured in this JVM. Its size depends on the policy file and on
 * the gates that exist, not on how many came and went. Only a cap's lock comes after its own.
 */
public final class MetricsRegistry {
  /** Stands for every temporary destination. */
  public static final Address TEMPORARY =
      Address.of(Address.Kind.EITHER, "(temporary)").asTemporary();

  /** Policies that an edit has removed stay for a last report, up to this many. */
  private static final int REMOVED_KEPT = 100;

  private final Map<JvmRole, Map<String, PolicyMetrics>> policyMetrics =
      new EnumMap<>(JvmRole.class);
  private final Lock lock = new ReentrantLock();
  private final Set<GateCounters.Stub> open = ConcurrentHashMap.newKeySet();
  private final ReferenceQueue<GateCounters> gone = new ReferenceQueue<>();
  private final TopTalkers<TrafficLabels> classes =
      new TopTalkers<>(labels -> Arrays.asList(labels.link, labels.importance));
  private final TopTalkers<Address> destinations =
      new TopTalkers<>(address -> Arrays.asList(address.name, address.kind));
  private final TopTalkers<Client> clients = new TopTalkers<>(client -> client.key);

  private volatile ObjLongConsumer<TrafficLabels> listener = (labels, messages) -> {};

  public MetricsRegistry() {
    for (JvmRole side : JvmRole.values()) {
      policyMetrics.put(side, new ConcurrentHashMap<>());
    }
  }

  public PolicyMetrics policyMetrics(JvmRole side, String policy) {
    Map<String, PolicyMetrics> byName = requireNonNull(policyMetrics.get(side));
    PolicyMetrics known = byName.get(policy);
    return known != null
        ? known
        : byName.computeIfAbsent(policy, name -> new PolicyMetrics(side, name));
  }

  /**
   * Opens counters for a gate. It waits for no reader, since a gate calls it under a lock of its
   * provider's.
   */
  public GateCounters open(TrafficLabels labels, List<String> policies) {
    if (lock.tryLock()) {
      try {
        // Close more than are opened, so that none pile up while nobody reads.
        closeGone(2);
      } finally {
        lock.unlock();
      }
    }
    GateCounters counters =
        new GateCounters(
            labels,
            policies.stream()
                .map(name -> policyMetrics(labels.side, name))
                .toArray(PolicyMetrics[]::new),
            gone);
    open.add(counters.stub);
    return counters;
  }

  /**
   * Sets the listener that is told of messages as they are added up. It runs under the registry's
   * lock, so it may take only an innermost one.
   */
  public void listen(ObjLongConsumer<TrafficLabels> action) {
    listener = action;
  }

  /**
   * Forgets the metrics of policies that a new version of the file does not name, apart from some
   * kept for a last report.
   */
  public void retain(Set<String> policies) {
    for (Map<String, PolicyMetrics> byName : policyMetrics.values()) {
      byName.keySet().stream()
          .filter(name -> !policies.contains(name) && !name.equals(PolicyMetrics.UNMATCHED))
          .filter(name -> !name.equals(PolicyMetrics.FIELDS))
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
      policyMetrics.values().forEach(Map::clear);
      Stream.of(classes, destinations, clients).forEach(TopTalkers::clear);
    } finally {
      lock.unlock();
    }
  }

  /**
   * Adds up the gates' counters, and returns each policy's metrics, ordered by role and name. The
   * traffic volumes are then up to date too.
   */
  public List<PolicyMetrics> settle() {
    return locked(
        () -> {
          closeGone(Integer.MAX_VALUE);
          open.forEach(this::enter);
          List<PolicyMetrics> all = new ArrayList<>();
          policyMetrics.values().forEach(byName -> all.addAll(new TreeMap<>(byName).values()));
          all.forEach(PolicyMetrics::settleJitter);
          return all;
        });
  }

  /** The traffic by link or capacity, and importance. */
  public List<TrafficVolume<TrafficLabels>> classes() {
    return locked(classes::read);
  }

  public List<TrafficVolume<Address>> destinations() {
    return locked(destinations::read);
  }

  public List<TrafficVolume<Client>> clients() {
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
    Reference<? extends GateCounters> stub;
    for (int closed = 0; closed < most && (stub = gone.poll()) != null; closed++) {
      if (open.remove(stub)) {
        enter((GateCounters.Stub) stub);
      }
    }
  }

  private void enter(GateCounters.Stub stub) {
    long messages = stub.takeMessages();
    long bytes = stub.takeBytes();
    long prompt = stub.takePrompt();
    if (messages == 0 && bytes == 0 && prompt == 0) {
      return;
    }
    TrafficLabels labels = stub.labels;
    boolean outward = labels.outward;
    listener.accept(labels, messages);
    for (PolicyMetrics meter : stub.policyMetrics) {
      meter.add(outward ? CounterKind.DELIVERED : CounterKind.SENT, messages);
      meter.add(outward ? CounterKind.DELIVERED_BYTES : CounterKind.SENT_BYTES, bytes);
      if (prompt > 0) {
        meter.durations(labels.waiting()).recordZeros(prompt);
      }
      if (outward) {
        meter.weighJitter(stub.jitterNanos(), messages);
      }
    }
    classes.of(labels.side, labels).add(outward, messages, bytes);
    destinations
        .of(labels.side, labels.address.isTemporary() ? TEMPORARY : labels.address)
        .add(outward, messages, bytes);
    clients.of(labels.side, labels.client).add(outward, messages, bytes);
  }
}
