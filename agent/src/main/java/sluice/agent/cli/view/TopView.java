package sluice.agent.cli.view;

import java.util.Comparator;
import java.util.stream.Collectors;
import org.HdrHistogram.Histogram;
import sluice.agent.report.run.SampleJson;
import sluice.agent.report.sample.Kind;
import sluice.agent.report.sample.Row;
import sluice.agent.report.sample.Sample;
import sluice.agent.text.Figures;
import sluice.agent.text.Json;
import sluice.agent.text.TextTable;
import sluice.enforcement.meter.Count;
import sluice.enforcement.meter.Timing;
import sluice.policy.text.Printable;

/** One frame of {@code top}: what passed between two samples, and what waits now. */
public final class TopView {
  private final Sample now;
  private final Sample span;

  public TopView(Sample before, Sample now) {
    this.now = now;
    this.span = now.since(before);
  }

  public Json json() {
    return SampleJson.withPresent(SampleJson.of(span, false, now.unmatched()), span);
  }

  /** Takes how many rows a table may have. */
  public String text(int rows) {
    StringBuilder text = new StringBuilder(heading());
    now.all(Kind.PROBLEM)
        .forEach(
            problem -> text.append("! ").append(Printable.line(problem.text("text"))).append('\n'));
    now.all(Kind.CONDITION).stream()
        .filter(row -> row.is("holds"))
        .forEach(
            row ->
                text.append("condition ").append(Printable.quoted(row.name())).append(" holds\n"));
    String holds = holds(rows).toString();
    return text.append('\n')
        .append(policies(rows))
        .append(Policies.wouldHave(span, span.seconds(), "/S"))
        .append(Policies.links(span))
        .append(FleetTables.of(span, rows))
        .append(Controls.of(span, rows))
        .append(clients(rows))
        .append(holds.isEmpty() ? "Nothing waits for Sluice.\n" : holds)
        .toString();
  }

  private String heading() {
    Row status = now.one(Kind.STATUS);
    return Printable.line(
            now.one(Kind.JVM).text("pid")
                + "  "
                + now.all(Kind.PROVIDER).stream().map(Row::name).collect(Collectors.joining(", "))
                + "  "
                + status.text("file")
                + " ("
                + status.text("summary")
                + ")  "
                + Figures.time(now.endMillis))
        + "\n";
  }

  private TextTable policies(int rows) {
    TextTable table =
        new TextTable(
            "POLICY",
            "SIDE",
            "SENT/S",
            "DELIVERED/S",
            "WAITING",
            "WAIT P50",
            "P99",
            "DROPPED/S",
            "SHAPED/S",
            "REFUSED/S");
    span.everyPolicy().stream()
        .sorted(Comparator.comparingLong(row -> -row.messages() - row.number("waiting")))
        .limit(rows)
        .forEach(
            row -> {
              Histogram received = Policies.timed(span, row, Timing.WAITING);
              Histogram waits =
                  received != null ? received : Policies.timed(span, row, Timing.SENDING);
              table.add(
                  row.name(),
                  row.side(),
                  rate(row, Count.SENT),
                  rate(row, Count.DELIVERED),
                  row.number("waiting"),
                  Policies.percentile(waits, 50),
                  Policies.percentile(waits, 99),
                  rate(row, Count.DROPPED),
                  rate(row, Count.SHAPED),
                  rate(row, Count.REFUSED));
            });
    return table;
  }

  private TextTable clients(int rows) {
    TextTable table =
        new TextTable("CLIENT", "USER", "ADDRESS", "SESSION", "SENT/S", "DELIVERED/S", "BYTES/S");
    SampleJson.busiest(span.all(Kind.CLIENT)).stream()
        .limit(rows)
        .forEach(
            row ->
                table.add(
                    row.name(),
                    row.text("user"),
                    row.text("remote"),
                    row.text("session"),
                    rate(row, Count.SENT),
                    rate(row, Count.DELIVERED),
                    Figures.bytes(row.bytes() / span.seconds())));
    return table;
  }

  private TextTable holds(int rows) {
    TextTable table = new TextTable("WAITING", "ROLE", "DESTINATION", "MESSAGES", "SINCE", "WHY");
    now.all(Kind.HOLD).stream()
        .limit(rows)
        .forEach(
            row ->
                table.add(
                    row.name(),
                    row.text("role"),
                    row.text("destination"),
                    row.number("messages"),
                    Figures.duration(row.number("waited")),
                    row.text("reason")));
    return table;
  }

  private String rate(Row row, Count count) {
    return Figures.number(row.count(count) / span.seconds());
  }
}
