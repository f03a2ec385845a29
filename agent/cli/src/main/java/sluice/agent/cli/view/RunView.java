package sluice.agent.cli.view;

import static sluice.agent.cli.view.PolicyColumns.percentile;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.run.Run;
import sluice.agent.telemetry.run.SampleJson;
import sluice.agent.telemetry.sample.HistogramTag;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.JsonWriter;
import sluice.agent.text.NumberFormats;
import sluice.agent.text.TextTable;
import sluice.enforcement.metrics.CounterKind;
import sluice.spi.host.Printable;

/**
 * Formats the output of {@code report} as text or JSON: the totals of a logged run, perhaps beside
 * those of an earlier one.
 */
public final class RunView {
  private static final int MARKS_SHOWN = 20;
  private static final int FLEET_ROWS_SHOWN = 50;

  private final Run run;
  private final Sample totals;
  private final @Nullable Run baseline;

  public RunView(Run run, @Nullable Run baseline) {
    this.run = run;
    this.totals = run.totals;
    this.baseline = baseline;
  }

  public JsonWriter json() {
    return baseline == null ? json(run) : json(run).put("baseline", json(baseline));
  }

  public String text() {
    StringBuilder text = new StringBuilder(heading(run));
    if (baseline != null) {
      text.append("compared with ").append(heading(baseline));
    }
    text.append('\n')
        .append(percentiles())
        .append(counts())
        .append(PolicyColumns.wouldHave(totals, 1, ""))
        .append(PolicyColumns.links(totals));
    if (baseline != null) {
      text.append(comparison(baseline.totals));
    }
    text.append(FleetTables.of(totals, FLEET_ROWS_SHOWN))
        .append(ControlLoopTables.of(totals, MARKS_SHOWN))
        .append(marks());
    totals
        .unmatched()
        .forEach(
            policy ->
                text.append("never matched: ").append(PolicyColumns.label(policy)).append('\n'));
    return text.toString();
  }

  private static JsonWriter json(Run run) {
    return SampleJson.of(run.totals, false).put("warnings", run.warnings);
  }

  private static String heading(Run run) {
    int jvms = run.totals.all(RowKind.JVM).size();
    return Printable.line(run.name)
        + ": "
        + NumberFormats.time(run.totals.startMillis)
        + " to "
        + NumberFormats.time(run.totals.endMillis)
        + ", "
        + jvms
        + (jvms == 1 ? " JVM\n" : " JVMs\n");
  }

  private TextTable percentiles() {
    TextTable table =
        new TextTable("POLICY", "SIDE", "STAGE", "MESSAGES", "P50", "P90", "P99", "P99.9", "MAX");
    totals.histograms.forEach(
        (tag, nanos) ->
            table.add(
                tag.policy,
                tag.side,
                tag.stage.key,
                nanos.getTotalCount(),
                percentile(nanos, 50),
                percentile(nanos, 90),
                percentile(nanos, 99),
                percentile(nanos, 99.9),
                percentile(nanos, 100)));
    return table;
  }

  private TextTable counts() {
    TextTable table =
        new TextTable(
            "POLICY",
            "SIDE",
            "SENT",
            "DELIVERED",
            "MOST WAITING",
            "DROPPED",
            "SHAPED",
            "UNSHAPED",
            "REFUSED",
            "JITTER");
    for (Row row : totals.all(RowKind.POLICY)) {
      table.add(
          row.name(),
          row.side(),
          row.count(CounterKind.SENT),
          row.count(CounterKind.DELIVERED),
          row.number("waiting"),
          row.count(CounterKind.DROPPED),
          row.count(CounterKind.SHAPED),
          row.count(CounterKind.UNSHAPED),
          row.count(CounterKind.REFUSED),
          NumberFormats.duration(row.number("jitter")));
    }
    return table;
  }

  private TextTable comparison(Sample before) {
    TextTable table =
        new TextTable(
            "COMPARED",
            "SIDE",
            "STAGE",
            "PER S BEFORE",
            "NOW",
            "P50 BEFORE",
            "NOW",
            "P99 BEFORE",
            "NOW");
    Set<HistogramTag> tags = new TreeSet<>(totals.histograms.keySet());
    tags.addAll(before.histograms.keySet());
    for (HistogramTag tag : tags) {
      Histogram then = before.histograms.get(tag);
      Histogram now = totals.histograms.get(tag);
      table.add(
          tag.policy,
          tag.side,
          tag.stage.key,
          rate(then, before),
          rate(now, totals),
          percentile(then, 50),
          percentile(now, 50),
          percentile(then, 99),
          percentile(now, 99));
    }
    return table;
  }

  private static String rate(@Nullable Histogram timed, Sample span) {
    return timed == null ? "-" : NumberFormats.number(timed.getTotalCount() / span.seconds());
  }

  private TextTable marks() {
    TextTable table = new TextTable("TIME", "EVENT", "");
    List<Row> marks = totals.all(RowKind.MARK);
    marks.stream()
        .skip(Math.max(0, marks.size() - MARKS_SHOWN))
        .forEach(
            mark ->
                table.add(
                    NumberFormats.time(mark.number("at")), mark.text("type"), mark.text("text")));
    return table;
  }
}
