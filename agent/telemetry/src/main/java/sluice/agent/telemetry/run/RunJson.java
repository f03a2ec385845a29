package sluice.agent.telemetry.run;

import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import sluice.agent.telemetry.sample.Holds;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.JsonWriter;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;

/** Writes a run as JSON, for programs and for the report page. Durations are in milliseconds. */
public final class RunJson {
  private RunJson() {}

  /**
   * Converts a run.
   *
   * @param withCurves whether the points of each percentile plot are wanted
   */
  public static JsonWriter of(Run run, boolean withCurves) {
    return SampleJson.of(run.totals, withCurves)
        .put("seconds", run.seconds)
        .put("notices", run.notices)
        .put("refusals", run.refusals)
        .put("summary", summary(run))
        .putEach(
            "linkUse",
            run.isLive() ? Collections.<Row>emptyList() : run.totals.all(RowKind.CLASS),
            row -> linkUse(run, row))
        .put("warnings", run.warnings);
  }

  private static JsonWriter summary(Run run) {
    Sample period = run.period;
    List<Row> holds = period.all(RowKind.HOLD);
    holds.sort(Holds.WORST_FIRST);
    return new JsonWriter()
        .put("seconds", run.periodSeconds())
        .putEach("policies", PolicySummary.of(run), PolicySummary::json)
        .putEach("targets", period.all(RowKind.TARGET), row -> new TargetResult(period, row).json())
        .putEach("holds", holds, SampleJson::waiting)
        .putEach("heldQueues", period.all(RowKind.QUEUE), SampleJson::heldQueue)
        .put("undelivered", run.isLive() ? undelivered(period) : Collections.emptyList());
  }

  /**
   * The queues that were sent messages and delivered none. One that has no consumer has no gate
   * either, so this is the only sign of its backlog.
   */
  private static List<String> undelivered(Sample period) {
    return period
        .busiest(RowKind.DESTINATION)
        .filter(
            row -> row.side().equals(JvmRole.BROKER.toString()) && row.text("type").equals("queue"))
        .filter(row -> row.count(CounterKind.DELIVERED) == 0)
        .limit(SampleJson.LISTED)
        .map(Row::name)
        .collect(Collectors.toList());
  }

  private static JsonWriter linkUse(Run run, Row traffic) {
    Double share = run.links.share(traffic);
    return new JsonWriter()
        .put("side", traffic.side())
        .put("name", traffic.name())
        .put("importance", traffic.number("importance"))
        .put("bytesPerSecond", Math.round((double) traffic.bytes() / run.seconds))
        .put("share", share == null ? null : Double.valueOf(Math.rint(share * 1e4) / 1e4));
  }
}
