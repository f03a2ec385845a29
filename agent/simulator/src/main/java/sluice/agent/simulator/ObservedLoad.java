package sluice.agent.simulator;

import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import sluice.agent.telemetry.run.Run;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.text.JsonWriter;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.policy.parser.WorkloadReader;

/**
 * Turns the traffic in a broker's logs into a load description for the simulator, with a class of
 * traffic for each destination.
 */
public final class ObservedLoad {
  public static final String CAVEAT =
      "Logs give mean rates and sizes, of each interval's ten busiest destinations. They do not tell who took a destination's messages or how"
          + " long they worked, and a topic seems to have fewer subscribers than it had if they fell behind.";

  private static final int MOST_CLASSES = WorkloadReader.MAX_CLASSES / 2;
  private static final double LEAST_PER_SECOND = 1.2e-5;

  private ObservedLoad() {}

  /** Returns the load as YAML. Throws if the logs show no traffic through a broker. */
  public static String of(Run run) throws IOException {
    Map<List<?>, Row> destinations = new LinkedHashMap<>();
    for (Row row : run.totals.all(RowKind.DESTINATION)) {
      if (row.side().equals(JvmRole.BROKER.toString())
          && row.messages() > 0
          && !row.name().trim().isEmpty()
          && !Arrays.asList("temporary", "reserved").contains(row.text("type"))) {
        destinations.merge(Arrays.asList(row.name(), keyOf(row)), row, Row::plus);
      }
    }
    if (destinations.isEmpty()) {
      throw new IOException(run.name + ": the logs show no traffic through a broker");
    }
    List<Row> busiest =
        destinations.values().stream()
            .sorted(Comparator.comparingLong(Row::bytes).reversed())
            .limit(MOST_CLASSES)
            .collect(toList());
    StringBuilder yaml = new StringBuilder("# " + CAVEAT + "\nclasses:\n");
    for (Row row : busiest) {
      boolean shared = busiest.stream().filter(each -> each.name().equals(row.name())).count() > 1;
      yaml.append("  - {")
          .append(shared ? "name: " + JsonWriter.quote(keyOf(row) + " " + row.name()) + ", " : "")
          .append(entry(row, run.seconds))
          .append("}\n");
    }
    if (destinations.size() > busiest.size()) {
      yaml.append("# ")
          .append(destinations.size() - busiest.size())
          .append(" quieter destinations are left out.\n");
    }
    return yaml.toString();
  }

  private static String keyOf(Row row) {
    return row.text("type").equals("topic") ? "topic" : "queue";
  }

  private static String entry(Row row, double seconds) {
    long sent = row.count(CounterKind.SENT);
    long delivered = row.count(CounterKind.DELIVERED);
    long bytes =
        delivered > 0
            ? row.count(CounterKind.DELIVERED_BYTES) / delivered
            : row.count(CounterKind.SENT_BYTES) / sent;
    long subscribers =
        sent == 0 || !keyOf(row).equals("topic")
            ? 1
            : Math.round((double) delivered / (double) sent);
    double perSecond = Math.max(LEAST_PER_SECOND, (double) (sent > 0 ? sent : delivered) / seconds);
    return keyOf(row)
        + ": "
        + JsonWriter.quote(row.name())
        + ", rate: "
        + BigDecimal.valueOf(perSecond)
            .round(new MathContext(4))
            .stripTrailingZeros()
            .toPlainString()
        + "/s, size: "
        + bytes
        + " B, headers: 0 B, consumers: "
        + Math.max(1, Math.min(WorkloadReader.MAX_CLIENTS, subscribers));
  }
}
