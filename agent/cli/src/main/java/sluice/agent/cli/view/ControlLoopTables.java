package sluice.agent.cli.view;

import java.util.List;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.NumberFormats;
import sluice.agent.text.TextTable;

/**
 * Formats the text tables of subscriber caps, latency targets and control decisions. A table
 * without rows prints as nothing.
 */
final class ControlLoopTables {
  private ControlLoopTables() {}

  /** Returns the tables, with at most so many of the latest decisions. */
  static String of(Sample sample, int decisions) {
    return caps(sample).toString()
        + targets(sample)
        + decisions(sample.all(RowKind.DECISION), decisions);
  }

  private static TextTable caps(Sample sample) {
    TextTable table =
        new TextTable(
            "CAP", "SUBSCRIBERS", "IN FORCE", "MAX", "REFUSED", "WOULD REFUSE", "FORECAST", "");
    sample
        .all(RowKind.CAP)
        .forEach(
            row ->
                table.add(
                    row.name(),
                    row.number("subscribers"),
                    row.number("cap"),
                    row.number("max"),
                    row.number("turned-away"),
                    row.number("would-turn-away"),
                    row.number("forecast"),
                    row.is("scale-out") ? "scale out" : ""));
    return table;
  }

  private static TextTable targets(Sample sample) {
    TextTable table = new TextTable("TARGET", "P99", "BOOST", "");
    sample
        .all(RowKind.TARGET)
        .forEach(
            row ->
                table.add(
                    row.name(),
                    NumberFormats.duration(row.number("p99")),
                    row.text("boost"),
                    row.is("out-of-reach") ? "out of reach" : ""));
    return table;
  }

  private static TextTable decisions(List<Row> all, int shown) {
    TextTable table = new TextTable("TIME", "DECIDED", "OF", "VALUE", "WHY", "FROM");
    all.stream()
        .skip(Math.max(0, all.size() - shown))
        .forEach(
            row ->
                table.add(
                    NumberFormats.time(row.number("at")),
                    row.text("type"),
                    row.name(),
                    row.text("value"),
                    row.text("text"),
                    row.text("inputs")));
    return table;
  }
}
