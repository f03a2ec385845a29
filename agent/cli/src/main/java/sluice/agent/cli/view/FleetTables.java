package sluice.agent.cli.view;

import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.agent.telemetry.run.Members;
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
    Function<RowKind, TextTable<Row>> table =
        kind -> TextTable.of(sample.all(kind).stream().limit(rows));
    return members(sample, rows)
        + brokers(table.apply(RowKind.BROKER))
        + connections(table.apply(RowKind.CONNECTION))
        + plans(table.apply(RowKind.PLAN))
        + budgetShares(table.apply(RowKind.SLICE))
        + limitShares(table.apply(RowKind.LIMIT));
  }

  private static String members(Sample sample, int rows) {
    Members members = new Members(sample);
    return TextTable.of(members.rows().stream().limit(rows))
        .column("MEMBER", Row::name)
        .column("RELEASE", row -> row.text("release"))
        .column("POLICY FILE", row -> row.text("policy"))
        .column("", members::remarks)
        .toString();
  }

  private static String limitShares(TextTable<Row> table) {
    return table
        .column("FLEET LIMIT", Row::name)
        .column("KIND", row -> row.text("type"))
        .column("OF", row -> row.text("node"))
        .column("TOTAL", row -> figure(row, "total", ""))
        .column("SHARE", row -> figure(row, "share", ""))
        .column("USED", row -> figure(row, "used", ""))
        .column("", row -> row.is("leased") ? "" : "the keeper is not heard")
        .toString();
  }

  private static String brokers(TextTable<Row> table) {
    return table
        .column("BROKER", Row::name)
        .column("SEEN BY", row -> row.text("node"))
        .column("HOPS", row -> figure(row, "hops", ""))
        .column("LOAD", row -> share(row, "load"))
        .column("BATTERY", row -> share(row, "battery"))
        .column("CLIENTS", row -> figure(row, "clients", ""))
        .column("BRIDGES TO", row -> row.is("heard") ? row.text("bridges") : "(not heard from)")
        .toString();
  }

  private static String connections(TextTable<Row> table) {
    return table
        .column("CONNECTION", Row::name)
        .column("OF", row -> row.text("node"))
        .column("KIND", row -> row.text("type"))
        .column("ROUND TRIP", row -> figure(row, "round-trip", " ms"))
        .column("ONE WAY", row -> figure(row, "one-way", " ms"))
        .column("JITTER", row -> figure(row, "variation", " ms"))
        .column("FORECAST", row -> figure(row, "expected", " ms"))
        .column("BYTES/S", row -> NumberFormats.bytes((double) row.number("rate")))
        .column("MISSED", row -> row.number("missed"))
        .column("", FleetTables::trouble)
        .toString();
  }

  private static String plans(TextTable<Row> table) {
    return table
        .column("PLAN", row -> row.text("type"))
        .column("FOR", Row::name)
        .column("WHERE", row -> row.text("goal"))
        .column("MEASURE", row -> row.text("measure"))
        .column("BEFORE", row -> figure(row, "before", ""))
        .column("AFTER", row -> figure(row, "after", ""))
        .column(
            "STATE",
            row -> row.text("state") + (row.text("text").isEmpty() ? "" : ": " + row.text("text")))
        .toString();
  }

  private static String budgetShares(TextTable<Row> table) {
    return table
        .column("BUDGET", Row::name)
        .column("OF", row -> row.text("node"))
        .column("SLICE/S", row -> NumberFormats.bytes((double) row.number("rate")))
        .column("USED/S", row -> NumberFormats.bytes(row.decimal("used")))
        .column("", row -> row.is("leased") ? "" : "the safe share")
        .toString();
  }

  private static String trouble(Row connection) {
    String state = connection.text("state");
    return Stream.of(
            state.equals("up") ? "" : state, connection.text("alarm"), connection.text("cause"))
        .filter(words -> !words.isEmpty())
        .collect(Collectors.joining("; "));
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
