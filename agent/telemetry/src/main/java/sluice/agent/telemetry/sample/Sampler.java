package sluice.agent.telemetry.sample;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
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
import sluice.enforcement.WaitStatus;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.MetricsRegistry;
import sluice.enforcement.metrics.PolicyMetrics;
import sluice.enforcement.metrics.TimerKind;
import sluice.enforcement.metrics.TrafficLabels;
import sluice.enforcement.metrics.TrafficVolume;
import sluice.enforcement.workqueue.QueueReport;
import sluice.policy.model.Condition;
import sluice.policy.model.Mode;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Takes samples of this JVM's measurements, each covering the time since Sluice started. Any thread
 * may ask.
 */
public final class Sampler {

  private static final int MOST_WAITS = 200;
  private static final int LONGEST_NAME = 1000;

  private final Enforcer enforcer;
  private final AgentHealth health;
  private final Supplier<String> node;
  private final long startMillis = System.currentTimeMillis();
  private final long startNanos = System.nanoTime();
  private volatile @Nullable String pid;

  /**
   * Starts the sampler's clock.
   *
   * @param node gives the agent's name
   */
  public Sampler(Enforcer enforcer, AgentHealth health, Supplier<String> node) {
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

  /**
   * Finds the process id. It avoids the runtime MXBean where it can, since that looks up the host's
   * name.
   */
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

  /** The same, with the times up to the acknowledgement. */
  public Sample statusWithTimes() {
    return take(
        false, Collections.emptyList(), TimerKind.TOTAL, TimerKind.WAITING, TimerKind.AT_CONSUMER);
  }

  /** Everything except what waits, so that it too takes no lock of a provider's. */
  public Sample counted() {
    return take(true, Collections.emptyList(), TimerKind.values());
  }

  public Sample everything() {
    return take(true, enforcer.gates.waitStatus(), TimerKind.values());
  }

  private Sample take(boolean inFull, List<WaitStatus> waitStatus, TimerKind... stages) {
    PolicySnapshot policy = health.policy();
    Sample sample =
        new Sample(startMillis, nowMillis(), NANOSECONDS.toMillis(policy.report.intervalNanos));
    sample.add(RowKind.JVM).put("name", node.get()).put("pid", pid());
    health.describe(sample, enforcer.hasFailed());
    describe(sample, policy);
    addQueues(sample);
    sample.rows.add(health.member(node.get(), enforcer.hasFailed()));
    sample.rows.addAll(health.fleet());
    Map<PolicyMetrics, Long> waiting = waiting(waitStatus);
    for (PolicyMetrics policyMetrics : enforcer.metrics.settle()) {
      Row row =
          sample
              .add(RowKind.POLICY)
              .put("side", policyMetrics.side)
              .put("name", policyMetrics.policy);
      for (CounterKind count : CounterKind.values()) {
        row.put(count, policyMetrics.get(count));
      }
      row.put("waiting", waiting.get(policyMetrics)).put("jitter", policyMetrics.jitterNanos());
      for (TimerKind stage : stages) {
        Histogram nanos = policyMetrics.histogram(stage);
        if (nanos != null && nanos.getTotalCount() > 0) {
          sample.histograms.put(
              new HistogramTag(policyMetrics.side.toString(), policyMetrics.policy, stage), nanos);
        }
      }
    }
    if (inFull) {
      addVolumes(sample, enforcer.metrics);
      sample.rows.addAll(health.decisions());

      waitStatus.stream()
          .sorted(
              Comparator.<WaitStatus>comparingLong(
                      status -> -Math.max(status.waitedNanos, status.unacknowledged().oldestNanos))
                  .thenComparingLong(status -> -status.messages))
          .limit(MOST_WAITS)
          .forEach(status -> add(sample, status));
    }
    return sample;
  }

  private void describe(Sample sample, PolicySnapshot file) {
    List<Policy> declared =
        file.mode == Mode.OFF ? Collections.emptyList() : file.withObserved().policies;
    for (Policy policy : declared) {
      sample
          .add(RowKind.DECLARED)
          .put("name", policy.name)
          .put("mode", policy.observed ? Mode.OBSERVE : Mode.ENFORCE)
          .put("place", policy.location);
    }
    ControlLoopRows.describe(sample, file, enforcer);
    Set<String> holding = enforcer.holding();
    for (Condition condition : file.conditionsInUse()) {
      sample
          .add(RowKind.CONDITION)
          .put("name", condition.name)
          .put("holds", holding.contains(condition.name));
    }
  }

  /**
   * The waiting messages of each policy. A queue that several consumers share counts once, for the
   * policies of its next message.
   */
  private Map<PolicyMetrics, Long> waiting(List<WaitStatus> waitStatus) {
    Set<Object> queues = Collections.newSetFromMap(new IdentityHashMap<>());
    Map<PolicyMetrics, Long> waiting = new HashMap<>();
    for (WaitStatus status : waitStatus) {
      if (!status.policies.isEmpty() && queues.add(status.queue)) {
        status.policies.forEach(
            name ->
                waiting.merge(
                    enforcer.metrics.policyMetrics(status.side, name), status.messages, Long::sum));
      }
    }
    return waiting;
  }

  /** Adds the largest sub-queues and the longest holds of the whole broker. */
  private void addQueues(Sample sample) {
    List<Row> keys = new ArrayList<>();
    List<Row> queues = new ArrayList<>();
    enforcer.gates.reportQueues(
        (queue, report) -> {
          for (QueueReport.Key key : report.busiest) {
            keys.add(
                new Row(RowKind.KEY)
                    .put("name", shorten(key.name))
                    .put("destination", shorten(queue))
                    .put("importance", key.importance)
                    .put("messages", key.messages)
                    .put("waited", Math.max(0, key.waitedNanos))
                    .put("share", String.format(Locale.ROOT, "%.3f", key.share))
                    .put("reason", key.reason));
          }
          if (report.reason() != null) {
            queues.add(
                new Row(RowKind.QUEUE)
                    .put("name", shorten(queue))
                    .put("waited", Math.max(0, report.heldNanos()))
                    .put("reason", report.reason()));
          }
        });
    addLargest(sample, keys, "messages");
    addLargest(sample, queues, "waited");
  }

  private static void addLargest(Sample sample, List<Row> rows, String key) {
    rows.stream()
        .sorted(Comparator.comparingLong(row -> -row.number(key)))
        .limit(QueueReport.MOST_KEYS)
        .forEach(sample.rows::add);
  }

  private static void addVolumes(Sample sample, MetricsRegistry metrics) {
    for (TrafficVolume<TrafficLabels> each : metrics.classes()) {
      add(sample, RowKind.CLASS, each.subject.link, each)
          .put("importance", each.subject.importance);
    }
    for (TrafficVolume<Address> each : metrics.destinations()) {
      Address address = each.subject;
      add(sample, RowKind.DESTINATION, shorten(address.name), each)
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
    for (TrafficVolume<Client> each : metrics.clients()) {
      Client client = each.subject;
      add(sample, RowKind.CLIENT, shorten(client.key), each)
          .put("user", shorten(client.user))
          .put("session", shorten(client.session))
          .put("remote", client.remote == null ? null : client.remote.getHostAddress());
    }
  }

  private static Row add(Sample sample, RowKind kind, String name, TrafficVolume<?> volume) {
    return sample
        .add(kind)
        .put("side", volume.side)
        .put("name", name)
        .put(CounterKind.SENT, volume.sent)
        .put(CounterKind.SENT_BYTES, volume.sentBytes)
        .put(CounterKind.DELIVERED, volume.delivered)
        .put(CounterKind.DELIVERED_BYTES, volume.deliveredBytes);
  }

  private static void add(Sample sample, WaitStatus status) {
    sample
        .add(RowKind.HOLD)
        .put("side", status.side)
        .put("name", shorten(status.client.key))
        .put("session", shorten(status.client.session))
        .put("role", status.outward ? "consumer" : "producer")
        .put("destination", shorten(status.address.name))
        .put("link", status.link)
        .put("policies", String.join(", ", status.policies))
        .put("messages", status.messages)
        .put("waited", Math.max(0, status.waitedNanos))
        .put("reason", status.reason)
        .put("unacknowledged", status.unacknowledged().messages)
        .put("oldest", status.unacknowledged().oldestNanos);
  }

  /** Truncates a name, since clients can choose one of any length. */
  private static String shorten(@Nullable String name) {
    return name == null
        ? ""
        : name.length() > LONGEST_NAME ? name.substring(0, LONGEST_NAME) + "..." : name;
  }
}
