package sluice.agent.telemetry.run;

import java.util.List;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.sample.Holds;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.JsonWriter;
import sluice.agent.text.NumberFormats;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.TimerKind;

/**
 * A policy's latency target beside what was measured. A target is for the stage {@code waiting}.
 */
public final class TargetResult {
  public final long targetNanos;

  /** The p99 of the worse side; null if no message was timed. */
  public final @Nullable Long measuredNanos;

  /** The length of a stall before the gate that outlasted the target; 0 if there was none. */
  private final long stalledNanos;

  private final boolean late;
  private final Row target;

  /** Judges one of the sample's {@link RowKind#TARGET} rows. */
  public TargetResult(Sample sample, Row target) {
    this.target = target;
    targetNanos = target.number("p99");
    List<Row> holds = sample.all(RowKind.HOLD);
    holds.removeIf(hold -> !hold.text("role").equals("consumer"));
    long worst = -1;
    long stalled = 0;
    boolean over = false;
    for (JvmRole side : JvmRole.values()) {
      Row policy = new Row(RowKind.POLICY).put("side", side).put("name", target.name());
      Histogram waits = sample.timed(policy, TimerKind.WAITING);
      if (waits != null) {
        long p99 = waits.getValueAtPercentile(99);
        worst = Math.max(worst, p99);
        over |= waits.lowestEquivalentValue(p99) > targetNanos;
      }
      stalled =
          Holds.of(holds, policy)
              .mapToLong(hold -> hold.number("waited"))
              .reduce(stalled, Math::max);
    }
    stalled =
        sample.rows.stream()
            .filter(row -> row.kind == RowKind.POLICY && row.name().equals(target.name()))
            .mapToLong(Stalls::nanos)
            .reduce(stalled, Math::max);
    measuredNanos = worst < 0 ? null : Long.valueOf(worst);
    stalledNanos = stalled > targetNanos && stalled >= PolicySummary.STALL_NANOS ? stalled : 0;
    late = over;
  }

  public boolean missed() {
    return late || stalledNanos > 0;
  }

  /** Whether it was met, in a few words. */
  public String verdict() {
    String verdict =
        late
            ? "missed"
            : stalledNanos > 0
                ? "missed: a message waited " + NumberFormats.duration(stalledNanos)
                : measuredNanos == null ? "no message timed" : "met";
    return verdict + (target.is("out-of-reach") ? "; out of reach" : "");
  }

  JsonWriter json() {
    return new JsonWriter()
        .put("name", target.name())
        .put("p99", SampleJson.millis(targetNanos))
        .put(
            "measured",
            measuredNanos == null ? null : Double.valueOf(SampleJson.millis(measuredNanos)))
        .put("missed", missed())
        .put("verdict", verdict())
        .put("boost", target.decimal("boost"))
        .put("outOfReach", target.is("out-of-reach"));
  }
}
