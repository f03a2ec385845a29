package sluice.agent.cli.view;

import static java.util.Objects.requireNonNull;
import static sluice.agent.cli.view.PolicyColumns.percentile;

import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.run.PolicySummary;
import sluice.agent.telemetry.run.Run;
import sluice.agent.telemetry.run.RunJson;
import sluice.agent.telemetry.sample.HistogramTag;
import sluice.agent.telemetry.sample.Holds;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.JsonWriter;
import sluice.agent.text.NumberFormats;
import sluice.agent.text.TextTable;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.TimerKind;
import sluice.spi.host.Printable;

/**
 * Formats the output of {@code report} as text or JSON: the totals of a logged run, perhaps beside
 * those of an earlier one.
 */
public final class RunView {
  private static final int MARKS_SHOWN = 20;
  private static final int HOLDS_SHOWN = 10;
  private static final int FLEET_ROWS_SHOWN = 50;
  private static final CounterKind[] COMPARED = {
    CounterKind.SENT, CounterKind.DELIVERED, CounterKind.DROPPED, CounterKind.REFUSED
  };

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
    text.append(notices(run, ""));
    if (baseline != null) {
      text.append(notices(baseline, "before: "));
    }
    text.append('\n').append(summary()).append(holds());
    if (baseline != null) {
      text.append(comparedRates(baseline)).append(comparedTimes(baseline.totals));
    }
    text.append(percentiles())
        .append(counts())
        .append(PolicyColumns.wouldHave(totals, 1, ""))
        .append(links());
    text.append(FleetTables.of(totals, FLEET_ROWS_SHOWN))
        .append(ControlLoopTables.of(totals, MARKS_SHOWN))
        .append(marks());
    for (Row policy : totals.unmatched()) {
      text.append("never matched: ").append(PolicyColumns.label(policy)).append('\n');
    }
    return text.toString();
  }

  private static JsonWriter json(Run run) {
    return RunJson.of(run, false);
  }

  private static String heading(Run run) {
    int jvms = run.totals.all(RowKind.JVM).size();
    return Printable.line(run.name)
        + ": "
        + NumberFormats.time(run.totals.startMillis)
        + " to "
        + NumberFormats.time(run.totals.endMillis)
        + " ("
        + NumberFormats.period(Math.round(run.seconds * 1000))
        + " measured), "
        + jvms
        + (jvms == 1 ? " JVM\n" : " JVMs\n");
  }

  private static String notices(Run run, String prefix) {
    return Stream.concat(run.refusals.stream(), run.notices.stream())
        .map(notice -> "! " + prefix + Printable.line(notice) + "\n")
        .collect(Collectors.joining());
  }

  private TextTable<PolicySummary> summary() {
    return TextTable.of(PolicySummary.of(run).stream())
        .column("POLICY", each -> each.policy.name())
        .column("SIDE", each -> each.policy.side())
        .column("LATENCY OF", each -> each.stage == null ? "-" : each.stage.key)
        .column("P50", each -> percentile(each.timed(each.stage), 50))
        .column("P99", each -> percentile(each.timed(each.stage), 99))
        .column("P99 IN THE BROKER", each -> percentile(each.partOfTotal(TimerKind.WAITING), 99))
        .column("AT THE CONSUMER", each -> percentile(each.partOfTotal(TimerKind.AT_CONSUMER), 99))
        .column("STATE", PolicySummary::state);
  }

  private TextTable<Row> holds() {
    return TextTable.of(totals.all(RowKind.HOLD).stream().limit(HOLDS_SHOWN))
        .column("WAITED LONGEST", Row::name)
        .column("DESTINATION", row -> row.text("destination"))
        .column("AT", row -> NumberFormats.time(row.number("at")))
        .column("WAITING", row -> row.number("messages"))
        .column("UNACKNOWLEDGED", Holds::unacknowledged)
        .column(
            "FOR", row -> Holds.nanos(row) == 0 ? "-" : NumberFormats.duration(Holds.nanos(row)))
        .column("WHY", row -> row.text("reason"));
  }

  private TextTable<Row> links() {
    Comparator<Row> order =
        Comparator.comparing(Row::name).thenComparing(row -> -row.number("importance"));
    return TextTable.of(totals.all(RowKind.CLASS).stream().sorted(order))
        .column("LINK", Row::name)
        .column("SIDE", Row::side)
        .column("IMPORTANCE", row -> NumberFormats.importance(row.number("importance")))
        .column("MESSAGES/S", row -> NumberFormats.number((double) row.messages() / run.seconds))
        .column("BYTES/S", row -> NumberFormats.bytes((double) row.bytes() / run.seconds))
        .column("OF ITS RATE", row -> percent(run.links.share(row)))
        .column("RATE", run.links::rateInWords);
  }

  private static String percent(@Nullable Double share) {
    return share == null ? "-" : Math.round(100 * share) + "%";
  }

  private TextTable<HistogramTag> percentiles() {
    Map<HistogramTag, Histogram> times = totals.histograms;
    return byStage("POLICY", times.keySet())
        .column("TIMED", tag -> requireNonNull(times.get(tag)).getTotalCount())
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
        .column("MEAN JITTER", row -> NumberFormats.duration(row.number("jitter")));
  }

  /** Runs differ in length, so their counts are compared as rates. */
  private TextTable<List<String>> comparedRates(Run before) {
    Map<List<String>, Row> earlier = policiesOf(before);
    Map<List<String>, Row> later = policiesOf(run);
    TextTable<List<String>> table =
        TextTable.of(Stream.concat(later.keySet().stream(), earlier.keySet().stream()).distinct())
            .column("COMPARED", key -> key.get(0))
            .column("SIDE", key -> key.get(1));
    for (CounterKind count : COMPARED) {
      table
          .column(count.name() + " BEFORE", key -> rate(earlier.get(key), count, before))
          .column("NOW", key -> rate(later.get(key), count, run));
    }
    return table;
  }

  private static Map<List<String>, Row> policiesOf(Run run) {
    Map<List<String>, Row> policies = new LinkedHashMap<>();
    run.totals
        .all(RowKind.POLICY)
        .forEach(row -> policies.put(Arrays.asList(row.name(), row.side()), row));
    return policies;
  }

  private TextTable<HistogramTag> comparedTimes(Sample before) {
    Set<HistogramTag> tags = new TreeSet<>(totals.histograms.keySet());
    tags.addAll(before.histograms.keySet());
    return byStage("COMPARED", tags)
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

  private static String rate(@Nullable Row policy, CounterKind count, Run run) {
    return policy == null ? "-" : NumberFormats.rate((double) policy.count(count) / run.seconds);
  }

  private TextTable<Row> marks() {
    return TextTable.of(totals.latest(RowKind.MARK, MARKS_SHOWN))
        .column("TIME", mark -> NumberFormats.time(mark.number("at")))
        .column("EVENT", mark -> mark.text("type"))
        .column("", mark -> mark.text("text"));
  }
}
