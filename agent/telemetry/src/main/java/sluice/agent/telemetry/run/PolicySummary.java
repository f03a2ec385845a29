package sluice.agent.telemetry.run;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.JsonWriter;
import sluice.agent.text.NumberFormats;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.PolicyMetrics;
import sluice.enforcement.metrics.TimerKind;
import sluice.policy.model.Importance;
import sluice.policy.model.Mode;

/** How one policy's traffic fared on one side in a period: its latency, and what troubled it. */
public final class PolicySummary {
  /** A shorter wait is never called a stall. */
  static final long STALL_NANOS = 2_000_000_000;

  /**
   * The most troubled first, then the most important, then the slowest. Those that left the file
   * come last.
   */
  private static final Comparator<PolicySummary> ORDER =
      Comparator.<PolicySummary, Boolean>comparing(each -> each.removed && each.troubles.isEmpty())
          .thenComparingInt(each -> -each.severity)
          .thenComparingInt(each -> -each.level())
          .thenComparingInt(each -> -each.digitsOfP99())
          .thenComparing(each -> each.policy.name())
          .thenComparing(each -> each.policy.side());

  /** A policy's latency is given for the first of these stages that was ever timed for it. */
  static final List<TimerKind> LEADING_STAGES =
      Collections.unmodifiableList(
          Arrays.asList(
              TimerKind.TOTAL,
              TimerKind.WAITING,
              TimerKind.END_TO_END,
              TimerKind.SENDING,
              TimerKind.SHAPING,
              TimerKind.HANDLING));

  /** The counts of the period. */
  public final Row policy;

  /** Null if none was ever timed. */
  public final @Nullable TimerKind stage;

  /** The age of the oldest message that was seen to wait; 0 if none was. */
  public final long oldestNanos;

  private final List<String> troubles = new ArrayList<>();
  private final Run run;
  private final Row declared;
  private final boolean removed;
  private int severity;

  private PolicySummary(Run run, Row policy, Row declared, @Nullable Row target, List<Row> holds) {
    this.run = run;
    this.policy = policy;
    this.declared = declared;
    removed = run.isRemoved(policy.name());
    stage =
        LEADING_STAGES.stream()
            .filter(each -> run.totals.timed(policy, each) != null)
            .findFirst()
            .orElse(null);
    oldestNanos = Stalls.oldestNanos(policy, holds);
    findTroubles(target == null ? null : new TargetResult(run.period, target));
  }

  /** One for each policy and side that has had traffic, the most troubled first. */
  public static List<PolicySummary> of(Run run) {
    Map<String, Row> declared = byName(run.period, RowKind.DECLARED);
    Map<String, Row> targets = byName(run.period, RowKind.TARGET);
    List<Row> holds = run.period.all(RowKind.HOLD);
    return run.period.all(RowKind.POLICY).stream()
        .filter(row -> !row.name().equals(PolicyMetrics.FIELDS))
        .map(
            row ->
                new PolicySummary(
                    run,
                    row,
                    declared.getOrDefault(row.name(), new Row(RowKind.DECLARED)),
                    targets.get(row.name()),
                    holds))
        .sorted(ORDER)
        .collect(Collectors.toList());
  }

  /** The period's times in that stage; null if there are none. */
  public @Nullable Histogram timed(@Nullable TimerKind kind) {
    return kind == null ? null : run.period.timed(policy, kind);
  }

  /** The times of one part of {@code total}; null also if that is not the leading stage. */
  public @Nullable Histogram partOfTotal(TimerKind part) {
    return stage == TimerKind.TOTAL ? timed(part) : null;
  }

  /** The importance that the policy gives; empty if it gives none. */
  public String importance() {
    return declared.text("level").isEmpty()
        ? ""
        : (declared.is("by-message") ? "up to " : "") + NumberFormats.importance(level());
  }

  /** What troubled the traffic, or else whether it flowed. */
  public String state() {
    List<String> words = new ArrayList<>(troubles);
    if (words.isEmpty() && run.isLive() && Notices.modeOf(run.period).equals(Mode.OFF.toString())) {
      words.add("not measured");
    } else if (words.isEmpty()) {
      words.add(
          policy.count(CounterKind.DELIVERED) > 0
              ? "flowing"
              : policy.messages() > 0 ? "only sent" : "idle");
    }
    if (removed) {
      words.add("no longer in the file");
    } else if (declared.text("mode").equals(Mode.OBSERVE.toString())) {
      words.add("observed");
    }
    return String.join("; ", words);
  }

  JsonWriter json() {
    JsonWriter perSecond = new JsonWriter();
    for (CounterKind count : CounterKind.values()) {
      perSecond.put(
          count.key,
          Double.valueOf(NumberFormats.number((double) policy.count(count) / run.periodSeconds())));
    }
    return new JsonWriter()
        .put("side", policy.side())
        .put("name", policy.name())
        .put("level", level())
        .put("importance", importance())
        .put("removed", removed)
        .put("state", state())
        .put("severity", severity)
        .put("stage", stage == null ? null : stage.key)
        .put("p50", millis(timed(stage), 50))
        .put("p99", millis(timed(stage), 99))
        .put("p99InBroker", millis(partOfTotal(TimerKind.WAITING), 99))
        .put("p99AtConsumer", millis(partOfTotal(TimerKind.AT_CONSUMER), 99))
        .put("waiting", policy.number("waiting"))
        .put("oldest", SampleJson.millis(oldestNanos))
        .put("perSecond", perSecond);
  }

  private void findTroubles(@Nullable TargetResult target) {
    // A wait that the percentiles already show is a backlog. One far beyond them is a stall.
    Histogram times = timed(stage);
    if (oldestNanos >= STALL_NANOS
        && (times == null || oldestNanos / 2 > times.getValueAtPercentile(99))) {
      note(4, "stalled for " + NumberFormats.duration(oldestNanos));
    }
    if (target != null && target.missed()) {
      note(3, "target missed");
    }
    if (policy.count(CounterKind.DROPPED) > 0) {
      note(2, rateOf(CounterKind.DROPPED) + " dropped");
    }
    if (policy.count(CounterKind.REFUSED) > 0) {
      note(2, rateOf(CounterKind.REFUSED) + " refused");
    }
    if (policy.number("waiting") > 0) {
      note(1, (run.isLive() ? "" : "up to ") + policy.number("waiting") + " waiting");
    } else if (troubles.isEmpty() && oldestNanos >= STALL_NANOS) {
      note(1, "a message waited " + NumberFormats.duration(oldestNanos));
    }
  }

  private String rateOf(CounterKind count) {
    return NumberFormats.rate((double) policy.count(count) / run.periodSeconds());
  }

  private void note(int gravity, String trouble) {
    severity = Math.max(severity, gravity);
    troubles.add(trouble);
  }

  /** A rough measure, so that the rows of a live table do not trade places all the time. */
  private int digitsOfP99() {
    Histogram times = timed(stage);
    return times == null ? 0 : String.valueOf(times.getValueAtPercentile(99)).length();
  }

  private int level() {
    return declared.text("level").isEmpty() ? Importance.DEFAULT : (int) declared.decimal("level");
  }

  private static @Nullable Double millis(@Nullable Histogram nanos, double percentile) {
    return nanos == null
        ? null
        : Double.valueOf(SampleJson.millis(nanos.getValueAtPercentile(percentile)));
  }

  private static Map<String, Row> byName(Sample sample, RowKind kind) {
    Map<String, Row> rows = new HashMap<>();
    sample.all(kind).forEach(row -> rows.put(row.name(), row));
    return rows;
  }
}
