package sluice.agent.cli.view;

import static java.util.Objects.requireNonNull;
import static sluice.agent.cli.view.PolicyColumns.percentile;

import java.util.Map;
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
    for (Row policy : totals.unmatched()) {
      text.append("never matched: ").append(PolicyColumns.label(policy)).append('\n');
    }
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

  private TextTable<HistogramTag> percentiles() {
    Map<HistogramTag, Histogram> times = totals.histograms;
    return byStage("POLICY", times.keySet())
        .column("MESSAGES", tag -> requireNonNull(times.get(tag)).getTotalCount())
        .column("P50", tag -> percentile(times.get(tag), 50))
        .column("P90", tag -> percentile(times.get(tag), 90))
        .column("P99", tag -> percentile(times.get(tag), 99))
        .column("P99.9", tag -> percentile(times.get(tag), 99.9))
        .column("MAX", tag -> percentile(times.get(tag), 100));
  }

  private TextTable<Row> counts() {
    return TextTable.of(totals.all(RowKind.POLICY).stream())
        .column("POLICY", Row::name)
        .column("SIDE", Row::side)
        .column("SENT", row -> row.count(CounterKind.SENT))
        .column("DELIVERED", row -> row.count(CounterKind.DELIVERED))
        .column("MOST WAITING", row -> row.number("waiting"))
        .column("DROPPED", row -> row.count(CounterKind.DROPPED))
        .column("SHAPED", row -> row.count(CounterKind.SHAPED))
        .column("UNSHAPED", row -> row.count(CounterKind.UNSHAPED))
        .column("REFUSED", row -> row.count(CounterKind.REFUSED))
        .column("JITTER", row -> NumberFormats.duration(row.number("jitter")));
  }

  private TextTable<HistogramTag> comparison(Sample before) {
    Set<HistogramTag> tags = new TreeSet<>(totals.histograms.keySet());
    tags.addAll(before.histograms.keySet());
    return byStage("COMPARED", tags)
        .column("PER S BEFORE", tag -> rate(tag, before))
        .column("NOW", tag -> rate(tag, totals))
        .column("P50 BEFORE", tag -> percentile(before.histograms.get(tag), 50))
        .column("NOW", tag -> percentile(totals.histograms.get(tag), 50))
        .column("P99 BEFORE", tag -> percentile(before.histograms.get(tag), 99))
        .column("NOW", tag -> percentile(totals.histograms.get(tag), 99));
  }

  private static TextTable<HistogramTag> byStage(String heading, Set<HistogramTag> tags) {
    return TextTable.of(tags.stream())
        .column(heading, tag -> tag.policy)
        .column("SIDE", tag -> tag.side)
        .column("STAGE", tag -> tag.stage.key);
  }

  private static String rate(HistogramTag tag, Sample span) {
    Histogram timed = span.histograms.get(tag);
    return timed == null ? "-" : NumberFormats.number(timed.getTotalCount() / span.seconds());
  }

  private TextTable<Row> marks() {
    return TextTable.of(totals.latest(RowKind.MARK, MARKS_SHOWN))
        .column("TIME", mark -> NumberFormats.time(mark.number("at")))
        .column("EVENT", mark -> mark.text("type"))
        .column("", mark -> mark.text("text"));
  }
}
