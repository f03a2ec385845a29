package sluice.agent.cli.view;

import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.NumberFormats;
import sluice.agent.text.TextTable;

/**
 * Formats the text tables of a fleet's brokers, connections, plans and budgets. A table without
 * rows prints as nothing.
 */
final class FleetTables {
  private FleetTables() {}

  /** Returns the tables, each with at most so many rows. */
  static String of(Sample sample, int rows) {
    return table(
            sample,
            RowKind.BROKER,
            rows,
            FleetTables::broker,
            "BROKER",
            "SEEN BY",
            "HOPS",
            "LOAD",
            "BATTERY",
            "CLIENTS",
            "BRIDGES TO")
        + table(
            sample,
            RowKind.CONNECTION,
            rows,
            FleetTables::connection,
            "CONNECTION",
            "OF",
            "KIND",
            "ROUND TRIP",
            "ONE WAY",
            "JITTER",
            "FORECAST",
            "BYTES/S",
            "MISSED",
            "")
        + table(
            sample,
            RowKind.PLAN,
            rows,
            FleetTables::plan,
            "PLAN",
            "FOR",
            "WHERE",
            "MEASURE",
            "BEFORE",
            "AFTER",
            "STATE")
        + table(
            sample,
            RowKind.SLICE,
            rows,
            FleetTables::budgetShare,
            "BUDGET",
            "OF",
            "SLICE/S",
            "USED/S",
            "");
  }

  private static String table(
      Sample sample, RowKind kind, int rows, Function<Row, Object[]> cells, String... headings) {
    TextTable table = new TextTable(headings);
    sample.all(kind).stream().limit(rows).map(cells).forEach(table::add);
    return table.toString();
  }

  private static Object[] broker(Row row) {
    return new Object[] {
      row.name(),
      row.text("node"),
      figure(row, "hops", ""),
      share(row, "load"),
      share(row, "battery"),
      figure(row, "clients", ""),
      row.is("heard") ? row.text("bridges") : "(not heard from)"
    };
  }

  private static Object[] connection(Row row) {
    String state =
        Stream.of(
                row.text("state").equals("up") ? "" : row.text("state"),
                row.text("alarm"),
                row.text("cause"))
            .filter(words -> !words.isEmpty())
            .collect(Collectors.joining("; "));
    return new Object[] {
      row.name(),
      row.text("node"),
      row.text("type"),
      figure(row, "round-trip", " ms"),
      figure(row, "one-way", " ms"),
      figure(row, "variation", " ms"),
      figure(row, "expected", " ms"),
      NumberFormats.bytes((double) row.number("rate")),
      row.number("missed"),
      state
    };
  }

  private static Object[] plan(Row row) {
    return new Object[] {
      row.text("type"),
      row.name(),
      row.text("goal"),
      row.text("measure"),
      figure(row, "before", ""),
      figure(row, "after", ""),
      row.text("state") + (row.text("text").isEmpty() ? "" : ": " + row.text("text"))
    };
  }

  private static Object[] budgetShare(Row row) {
    return new Object[] {
      row.name(),
      row.text("node"),
      NumberFormats.bytes((double) row.number("rate")),
      NumberFormats.bytes(row.decimal("used")),
      row.is("leased") ? "" : "the safe share"
    };
  }

  private static String figure(Row row, String key, String unit) {
    return row.text(key).isEmpty()
        ? "-"
        : NumberFormats.number(Math.rint(100 * row.decimal(key)) / 100) + unit;
  }

  private static String share(Row row, String key) {
    return row.text(key).isEmpty() ? "-" : Math.round(100 * row.decimal(key)) + "%";
  }
}
