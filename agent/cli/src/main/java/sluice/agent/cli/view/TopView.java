package sluice.agent.cli.view;

import java.util.Comparator;
import java.util.stream.Collectors;
import org.HdrHistogram.Histogram;
import sluice.agent.telemetry.run.SampleJson;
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
 * Formats one frame of {@code top} as text or JSON: what passed between two samples, and what waits
 * now.
 */
public final class TopView {
  private final Sample now;
  private final Sample span;

  public TopView(Sample before, Sample now) {
    this.now = now;
    this.span = now.since(before);
  }

  public JsonWriter json() {
    return SampleJson.withPresent(SampleJson.of(span, false, now.unmatched()), span);
  }

  /** The frame as text, with its longer tables cut to so many rows. */
  public String text(int rows) {
    StringBuilder text = new StringBuilder(heading());
    now.all(RowKind.PROBLEM)
        .forEach(
            problem -> text.append("! ").append(Printable.line(problem.text("text"))).append('\n'));
    now.all(RowKind.CONDITION).stream()
        .filter(row -> row.is("holds"))
        .forEach(
            row ->
                text.append("condition ").append(Printable.quoted(row.name())).append(" holds\n"));
    String waiting = waitingTable(rows).toString();
    return text.append('\n')
        .append(policies(rows))
        .append(PolicyColumns.wouldHave(span, span.seconds(), "/S"))
        .append(PolicyColumns.links(span))
        .append(FleetTables.of(span, rows))
        .append(ControlLoopTables.of(span, rows))
        .append(clients(rows))
        .append(waiting.isEmpty() ? "Nothing waits for Sluice.\n" : waiting)
        .toString();
  }

  private String heading() {
    Row status = now.one(RowKind.STATUS);
    return Printable.line(
            now.one(RowKind.JVM).text("pid")
                + "  "
                + now.all(RowKind.PROVIDER).stream()
                    .map(Row::name)
                    .collect(Collectors.joining(", "))
                + "  "
                + status.text("file")
                + " ("
                + status.text("summary")
                + ")  "
                + NumberFormats.time(now.endMillis))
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
              Histogram received = PolicyColumns.timed(span, row, TimerKind.WAITING);
              Histogram waits =
                  received != null ? received : PolicyColumns.timed(span, row, TimerKind.SENDING);
              table.add(
                  row.name(),
                  row.side(),
                  rate(row, CounterKind.SENT),
                  rate(row, CounterKind.DELIVERED),
                  row.number("waiting"),
                  PolicyColumns.percentile(waits, 50),
                  PolicyColumns.percentile(waits, 99),
                  rate(row, CounterKind.DROPPED),
                  rate(row, CounterKind.SHAPED),
                  rate(row, CounterKind.REFUSED));
            });
    return table;
  }

  private TextTable clients(int rows) {
    TextTable table =
        new TextTable("CLIENT", "USER", "ADDRESS", "SESSION", "SENT/S", "DELIVERED/S", "BYTES/S");
    SampleJson.busiest(span.all(RowKind.CLIENT)).stream()
        .limit(rows)
        .forEach(
            row ->
                table.add(
                    row.name(),
                    row.text("user"),
                    row.text("remote"),
                    row.text("session"),
                    rate(row, CounterKind.SENT),
                    rate(row, CounterKind.DELIVERED),
                    NumberFormats.bytes(row.bytes() / span.seconds())));
    return table;
  }

  private TextTable waitingTable(int rows) {
    TextTable table = new TextTable("WAITING", "ROLE", "DESTINATION", "MESSAGES", "SINCE", "WHY");
    now.all(RowKind.HOLD).stream()
        .limit(rows)
        .forEach(
            row ->
                table.add(
                    row.name(),
                    row.text("role"),
                    row.text("destination"),
                    row.number("messages"),
                    NumberFormats.duration(row.number("waited")),
                    row.text("reason")));
    return table;
  }

  private String rate(Row row, CounterKind count) {
    return NumberFormats.number(row.count(count) / span.seconds());
  }
}
