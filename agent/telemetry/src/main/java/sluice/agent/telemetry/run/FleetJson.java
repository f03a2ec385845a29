package sluice.agent.telemetry.run;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.JsonWriter;

/**
 * Writes the fleet's figures as JSON, for programs and for the report page. A figure that is not
 * known is null.
 */
final class FleetJson {
  private FleetJson() {}

  static JsonWriter of(Sample sample) {
    Members members = new Members(sample);
    return new JsonWriter()
        .putEach("members", members.rows(), members::json)
        .put("limits", each(sample, RowKind.LIMIT, "type", "total share used keys", "leased"))
        .put("agents", each(sample, RowKind.FLEET, "", "alarms malformed foreign stale", ""))
        .put(
            "brokers",
            each(sample, RowKind.BROKER, "bridges", "hops load battery clients", "heard"))
        .put(
            "connections",
            each(
                sample,
                RowKind.CONNECTION,
                "type peer state alarm cause",
                "round-trip one-way variation expected limit rate missed",
                ""))
        .put(
            "plans", each(sample, RowKind.PLAN, "type state goal measure text", "before after", ""))
        .put("slices", each(sample, RowKind.SLICE, "", "rate used", "leased"));
  }

  /** One JSON object for each row of a kind. Each string is a list of keys, separated by spaces. */
  private static List<JsonWriter> each(
      Sample sample, RowKind kind, String texts, String figures, String flags) {
    List<JsonWriter> all = new ArrayList<>();
    for (Row row : sample.all(kind)) {
      JsonWriter json = new JsonWriter();
      keys("node name " + texts).forEach(key -> json.put(key, row.text(key)));
      keys(figures)
          .forEach(
              key ->
                  json.put(key, row.text(key).isEmpty() ? null : Double.valueOf(row.decimal(key))));
      keys(flags).forEach(key -> json.put(key, row.is(key)));
      all.add(json);
    }
    return all;
  }

  private static Stream<String> keys(String words) {
    return Stream.of(words.split(" ", -1)).filter(key -> !key.isEmpty());
  }
}
