package sluice.agent.report.sample;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.lang.management.ManagementFactory;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Enforcer;
import sluice.enforcement.Hold;
import sluice.enforcement.meter.Count;
import sluice.enforcement.meter.Ledger;
import sluice.enforcement.meter.Meter;
import sluice.enforcement.meter.Passage;
import sluice.enforcement.meter.Timing;
import sluice.enforcement.meter.Volume;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.model.Mode;
import sluice.policy.model.Policy;
import sluice.policy.model.Snapshot;

/** Takes samples of this JVM, each from when Sluice started. Any thread may ask. */
public final class Sampler {

  private static final int MOST_HOLDS = 200;
  private static final int LONGEST_NAME = 1000;

  private final Enforcer enforcer;
  private final Health health;
  private final Supplier<String> node;
  private final long startMillis = System.currentTimeMillis();
  private final long startNanos = System.nanoTime();
  private volatile @Nullable String pid;

  /** Takes what gives the agent's name. */
  public Sampler(Enforcer enforcer, Health health, Supplier<String> node) {
    this.enforcer = enforcer;
    this.health = health;
    this.node = node;
  }

  private String pid() {
    String known = pid;
    known = known != null ? known : findPid();
    pid = known;
    return known;
  }

  /** Not from the runtime's bean where it can be helped, since that looks the host's name up. */
  private static String findPid() {
    try {
      Class<?> handle = Class.forName("java.lang.ProcessHandle");
      return String.valueOf(
          handle.getMethod("pid").invoke(handle.getMethod("current").invoke(null)));
    } catch (ReflectiveOperationException onJava8) {
      return ManagementFactory.getRuntimeMXBean().getName().split("@", 2)[0];
    }
  }

  /** Counts from the start on a clock that does not jump, so that intervals never overlap. */
  public long nowMillis() {
    return startMillis + NANOSECONDS.toMillis(System.nanoTime() - startNanos);
  }

  /** What there was before the first message. */
  public Sample empty() {
    return new Sample(startMillis, startMillis, 0);
  }

  /** Health and the counts per policy. It takes no lock of a provider's. */
  public Sample status() {
    return take(false, Collections.emptyList());
  }

  /** Everything but what waits, for the same reason. */
  public Sample counted() {
    return take(true, Collections.emptyList());
  }

  public Sample everything() {
    return take(true, enforcer.holds());
  }

  private Sample take(boolean inFull, List<Hold> holds) {
    Snapshot policy = health.policy();
    Sample sample =
        new Sample(startMillis, nowMillis(), NANOSECONDS.toMillis(policy.report.intervalNanos));
    sample.add(Kind.JVM).put("name", node.get()).put("pid", pid());
    health.describe(sample, enforcer.hasFailed());
    describe(sample, policy);
    Map<Meter, Long> waiting = waiting(holds);
    for (Meter meter : enforcer.ledger.settle()) {
      Row row = sample.add(Kind.POLICY).put("side", meter.side).put("name", meter.policy);
      for (Count count : Count.values()) {
        row.put(count, meter.get(count));
      }
      row.put("waiting", waiting.get(meter)).put("jitter", meter.jitterNanos());
      for (Timing stage : inFull ? Timing.values() : new Timing[0]) {
        Histogram nanos = meter.histogram(stage);
        if (nanos != null && nanos.getTotalCount() > 0) {
          sample.histograms.put(new Tag(meter.side.toString(), meter.policy, stage), nanos);
        }
      }
    }
    if (inFull) {
      addVolumes(sample, enforcer.ledger);
      sample.rows.addAll(health.decisions());
      sample.rows.addAll(health.fleet());
      holds.stream()
          .sorted(
              Comparator.<Hold>comparingLong(hold -> -hold.waitedNanos)
                  .thenComparingLong(hold -> -hold.messages))
          .limit(MOST_HOLDS)
          .forEach(hold -> add(sample, hold));
    }
    return sample;
  }

  private void describe(Sample sample, Snapshot file) {
    for (Policy policy :
        file.mode == Mode.OFF ? Collections.<Policy>emptyList() : file.whole().policies) {
      sample
          .add(Kind.DECLARED)
          .put("name", policy.name)
          .put("mode", policy.observed ? Mode.OBSERVE : Mode.ENFORCE)
          .put("place", policy.place);
    }
    Knobs.describe(sample, file, enforcer);
    Set<String> holding = enforcer.holding();
    file.conditionsInUse()
        .forEach(
            condition ->
                sample
                    .add(Kind.CONDITION)
                    .put("name", condition.name)
                    .put("holds", holding.contains(condition.name)));
  }

  /** A line that several consumers share counts once, for the policies of its next message. */
  private Map<Meter, Long> waiting(List<Hold> holds) {
    Set<Object> lines = Collections.newSetFromMap(new IdentityHashMap<>());
    Map<Meter, Long> waiting = new HashMap<>();
    for (Hold hold : holds) {
      if (!hold.policies.isEmpty() && lines.add(hold.line)) {
        hold.policies.forEach(
            name ->
                waiting.merge(enforcer.ledger.meter(hold.side, name), hold.messages, Long::sum));
      }
    }
    return waiting;
  }

  private static void addVolumes(Sample sample, Ledger ledger) {
    for (Volume<Passage> each : ledger.classes()) {
      add(sample, Kind.CLASS, each.subject.pipe, each).put("importance", each.subject.importance);
    }
    for (Volume<Address> each : ledger.destinations()) {
      Address address = each.subject;
      add(sample, Kind.DESTINATION, shorten(address.name), each)
          .put(
              "type",
              address.isTemporary()
                  ? "temporary"
                  : address.isReserved()
                      ? "reserved"
                      : address.kind == Address.Kind.EITHER
                          ? "destination"
                          : address.kind.name().toLowerCase(Locale.ROOT));
    }
    for (Volume<Client> each : ledger.clients()) {
      Client client = each.subject;
      add(sample, Kind.CLIENT, shorten(client.key), each)
          .put("user", shorten(client.user))
          .put("session", shorten(client.session))
          .put("remote", client.remote == null ? null : client.remote.getHostAddress());
    }
  }

  private static Row add(Sample sample, Kind kind, String name, Volume<?> volume) {
    return sample
        .add(kind)
        .put("side", volume.side)
        .put("name", name)
        .put(Count.SENT, volume.sent)
        .put(Count.SENT_BYTES, volume.sentBytes)
        .put(Count.DELIVERED, volume.delivered)
        .put(Count.DELIVERED_BYTES, volume.deliveredBytes);
  }

  private static void add(Sample sample, Hold hold) {
    sample
        .add(Kind.HOLD)
        .put("side", hold.side)
        .put("name", shorten(hold.client.key))
        .put("session", shorten(hold.client.session))
        .put("role", hold.outward ? "consumer" : "producer")
        .put("destination", shorten(hold.address.name))
        .put("link", hold.link)
        .put("policies", String.join(", ", hold.policies))
        .put("messages", hold.messages)
        .put("waited", Math.max(0, hold.waitedNanos))
        .put("reason", hold.reason);
  }

  /** For what clients choose. */
  private static String shorten(@Nullable String name) {
    return name == null
        ? ""
        : name.length() > LONGEST_NAME ? name.substring(0, LONGEST_NAME) + "..." : name;
  }
}
