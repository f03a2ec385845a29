package sluice.agent.cli.view;

import sluice.agent.telemetry.run.TargetResult;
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
    return caps(sample) + targets(sample) + decisions(sample, decisions);
  }

  private static String caps(Sample sample) {
    return TextTable.of(sample.all(RowKind.CAP).stream())
        .column("CAP", Row::name)
        .column("SUBSCRIBERS", row -> row.number("subscribers"))
        .column("IN FORCE", row -> row.number("cap"))
        .column("MAX", row -> row.number("max"))
        .column("REFUSED", row -> row.number("turned-away"))
        .column("WOULD REFUSE", row -> row.number("would-turn-away"))
        .column("FORECAST", row -> row.number("forecast"))
        .column("", row -> row.is("scale-out") ? "scale out" : "")
        .toString();
  }

  private static String targets(Sample sample) {
    return TextTable.of(sample.all(RowKind.TARGET).stream())
        .column("TARGET", Row::name)
        .column("P99 WANTED", row -> NumberFormats.duration(row.number("p99")))
        .column("MEASURED", row -> measured(new TargetResult(sample, row)))
        .column("BOOST", row -> row.text("boost"))
        .column("", row -> new TargetResult(sample, row).verdict())
        .toString();
  }

  private static String measured(TargetResult target) {
    return target.measuredNanos == null ? "-" : NumberFormats.duration(target.measuredNanos);
  }

  private static String decisions(Sample sample, int shown) {
    return TextTable.of(sample.latest(RowKind.DECISION, shown))
        .column("TIME", row -> NumberFormats.time(row.number("at")))
        .column("DECIDED", row -> row.text("type"))
        .column("OF", Row::name)
        .column("VALUE", row -> row.text("value"))
        .column("WHY", row -> row.text("text"))
        .column("FROM", row -> row.text("inputs"))
        .toString();
  }
}
