package sluice.agent.report.run;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import sluice.agent.report.sample.Kind;
import sluice.agent.report.sample.Row;
import sluice.agent.report.sample.Sample;
import sluice.agent.text.Json;

/** A sample's fleet, for programs and for the page. A figure that is not known is null. */
final class FleetJson {
  private FleetJson() {}

  static Json of(Sample sample) {
    return new Json()
        .put("agents", each(sample, Kind.FLEET, "", "alarms malformed foreign stale", ""))
        .put("brokers", each(sample, Kind.BROKER, "bridges", "hops load battery clients", "heard"))
        .put(
            "connections",
            each(
                sample,
                Kind.CONNECTION,
                "type peer state alarm cause",
                "round-trip one-way variation expected limit rate missed",
                ""))
        .put("plans", each(sample, Kind.PLAN, "type state goal measure text", "before after", ""))
        .put("slices", each(sample, Kind.SLICE, "", "rate used", "leased"));
  }

  /** Takes keys, separated by spaces. */
  private static List<Json> each(
      Sample sample, Kind kind, String texts, String figures, String flags) {
    List<Json> all = new ArrayList<>();
    for (Row row : sample.all(kind)) {
      Json json = new Json();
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
