package sluice.agent.cli.view;

import java.util.Comparator;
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
    for (Row problem : now.all(RowKind.PROBLEM)) {
      text.append("! ").append(Printable.line(problem.text("text"))).append('\n');
    }
    for (Row condition : now.all(RowKind.CONDITION)) {
      if (condition.is("holds")) {
        text.append("condition ").append(Printable.quoted(condition.name())).append(" holds\n");
      }
    }
    String waiting = waitingTable(rows).toString();
    return text.append('\n')
        .append(policies(rows))
        .append(PolicyColumns.wouldHave(span, span.seconds(), "/S"))
        .append(PolicyColumns.links(span))
        .append(FleetTables.of(span, rows))
        .append(ControlLoopTables.of(span, rows))
        .append(clients(rows))
        .append(keys(rows))
        .append(waiting.isEmpty() ? "Nothing waits for Sluice.\n" : waiting)
        .toString();
  }

  private String heading() {
    Row status = now.one(RowKind.STATUS);
    return Printable.line(
            now.one(RowKind.JVM).text("pid")
                + "  "
                + String.join(", ", now.names(RowKind.PROVIDER))
                + "  "
                + status.text("file")
                + " ("
                + status.text("summary")
                + ")  "
                + NumberFormats.time(now.endMillis))
        + "\n";
  }

  private TextTable<Row> policies(int rows) {
    Comparator<Row> busiestFirst =
        Comparator.comparingLong(row -> -row.messages() - row.number("waiting"));
    return TextTable.of(span.everyPolicy().stream().sorted(busiestFirst).limit(rows))
        .column("POLICY", Row::name)
        .column("SIDE", Row::side)
        .column("TOTAL P50", row -> timed(row, TimerKind.TOTAL, TimerKind.END_TO_END, 50))
        .column("P99", row -> timed(row, TimerKind.TOTAL, TimerKind.END_TO_END, 99))
        .column("WAIT P99", row -> timed(row, TimerKind.WAITING, TimerKind.SENDING, 99))
        .column("AT CONSUMER P99", row -> timed(row, TimerKind.AT_CONSUMER, TimerKind.HANDLING, 99))
        .column("WAITING", row -> row.number("waiting"))
        .column("SENT/S", row -> rate(row, CounterKind.SENT))
        .column("DELIVERED/S", row -> rate(row, CounterKind.DELIVERED))
        .column("DROPPED/S", row -> rate(row, CounterKind.DROPPED))
        .column("SHAPED/S", row -> rate(row, CounterKind.SHAPED))
        .column("REFUSED/S", row -> rate(row, CounterKind.REFUSED));
  }

  private TextTable<Row> clients(int rows) {
    return TextTable.of(span.busiest(RowKind.CLIENT).limit(Math.min(rows, SampleJson.LISTED)))
        .column("CLIENT", Row::name)
        .column("USER", row -> row.text("user"))
        .column("ADDRESS", row -> row.text("remote"))
        .column("SESSION", row -> row.text("session"))
        .column("SENT/S", row -> rate(row, CounterKind.SENT))
        .column("DELIVERED/S", row -> rate(row, CounterKind.DELIVERED))
        .column("BYTES/S", row -> NumberFormats.bytes(row.bytes() / span.seconds()));
  }

  private TextTable<Row> keys(int rows) {
    return TextTable.of(now.all(RowKind.KEY).stream().limit(rows))
        .column("KEY", Row::name)
        .column("QUEUE", row -> row.text("destination"))
        .column("IMPORTANCE", row -> NumberFormats.importance(row.number("importance")))
        .column("MESSAGES", row -> row.number("messages"))
        .column("SINCE", row -> NumberFormats.duration(row.number("waited")))
        .column("SHARE", row -> Math.round(100 * row.decimal("share")) + "%")
        .column("WHY", row -> row.text("reason"));
  }

  private TextTable<Row> waitingTable(int rows) {
    return TextTable.of(now.all(RowKind.HOLD).stream().limit(rows))
        .column("WAITING", Row::name)
        .column("ROLE", row -> row.text("role"))
        .column("DESTINATION", row -> row.text("destination"))
        .column("MESSAGES", row -> row.number("messages"))
        .column("UNACKNOWLEDGED", row -> row.number("unacknowledged"))
        .column(
            "SINCE",
            row -> NumberFormats.duration(Math.max(row.number("waited"), row.number("oldest"))))
        .column("WHY", row -> row.text("reason"));
  }

  private String timed(Row policy, TimerKind stage, TimerKind other, double percentile) {
    return PolicyColumns.percentile(PolicyColumns.timed(span, policy, stage, other), percentile);
  }

  private String rate(Row row, CounterKind count) {
    // Sends are counted only under some policy files, and 0 would say that there are none.
    if (count == CounterKind.SENT
        && now.all(RowKind.POLICY).stream().allMatch(policy -> policy.count(count) == 0)) {
      return "-";
    }
    return NumberFormats.number(row.count(count) / span.seconds());
  }
}
