package sluice.agent.cli.view;

import java.io.IOException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import sluice.agent.telemetry.run.SampleJson;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.NumberFormats;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.spi.host.Printable;

/**
 * Generates the output of {@code init}: a policy file that changes nothing yet, with the observed
 * traffic in its comments. The text is ASCII.
 */
public final class StarterPolicyFile {
  private static final int MOST_POLICIES = 50;
  private static final int MOST_CLIENTS = 10;

  private final Sample seen;
  private final StringBuilder file = new StringBuilder();

  private StarterPolicyFile(Sample seen) {
    this.seen = seen;
  }

  /** Returns the text of the file. Throws if no message has passed. */
  public static String of(Sample seen) throws IOException {
    if (seen.all(RowKind.DESTINATION).stream().noneMatch(Row::hasCounts)) {
      throw new IOException(
          "Sluice has seen no message there yet. Give it a file that holds 'mode: observe', and let traffic pass");
    }
    StarterPolicyFile starting = new StarterPolicyFile(seen);
    starting.addHead();
    starting.addCapacity();
    starting.addClients();
    starting.addPolicies();
    return starting.file.toString();
  }

  private void addHead() {
    line(
        "# A starting file, from "
            + NumberFormats.number(seen.seconds())
            + " s of traffic in "
            + seen.all(RowKind.PROVIDER).stream()
                .map(Row::name)
                .collect(Collectors.joining(" and "))
            + ".");
    line("# Rates are averages, so peaks were higher. Say what is scarce and what matters,");
    line("# see in 'top' or 'report' what that would do, and then write 'mode: enforce'.");
    line("version: 1");
    line("mode: observe");
    line("");
    line("# report:");
    line("#   directory: sluice-reports   # logs for 'report'");
    line("#   http: 9404                  # metrics and a live page, on loopback");
  }

  private void addCapacity() {
    line("");
    line(
        "# What is scarce. These are the rates seen: write what the line really carries, less 7%.");
    line("# capacity:");
    addCapacity("dispatch", JvmRole.BROKER, CounterKind.DELIVERED_BYTES);
    addCapacity("ingress", JvmRole.BROKER, CounterKind.SENT_BYTES);
    addCapacity("send", JvmRole.APPLICATION, CounterKind.SENT_BYTES);
    if (total(JvmRole.APPLICATION, CounterKind.DELIVERED) > 0) {
      line("#   handlers: 4   # listener calls at once; about one a core, if they compute");
    }
  }

  private void addCapacity(String key, JvmRole side, CounterKind count) {
    long bytes = total(side, count);
    if (bytes > 0) {
      line("#   " + key + ": " + bandwidth(bytes));
    }
  }

  private long total(JvmRole side, CounterKind count) {
    return seen.all(RowKind.CLASS).stream()
        .filter(row -> row.side().equals(side.toString()))
        .mapToLong(row -> row.count(count))
        .sum();
  }

  private void addClients() {
    List<Row> clients = SampleJson.busiest(seen.all(RowKind.CLIENT));
    line("");
    line("# The busiest clients, for 'user' or 'client-id' in a 'when':");
    clients.stream()
        .limit(MOST_CLIENTS)
        .forEach(
            client ->
                line(
                    "#   "
                        + Printable.quoted(client.name())
                        + (client.text("user").isEmpty()
                            ? ""
                            : ", user " + Printable.quoted(client.text("user")))
                        + (client.text("remote").isEmpty() ? "" : ", at " + client.text("remote"))
                        + ": "
                        + traffic(client::count)));
    Map<String, Long> byAddress =
        seen.all(RowKind.CLIENT).stream()
            .filter(
                client ->
                    !client.text("remote").isEmpty()
                        && client.count(CounterKind.DELIVERED_BYTES) > 0)
            .collect(
                Collectors.toMap(
                    client -> client.text("remote").replaceFirst("%.*", ""),
                    client -> client.count(CounterKind.DELIVERED_BYTES),
                    Long::sum));
    if (!byAddress.isEmpty()) {
      line("");
      line(
          "# Consumers behind a narrower line than the rest. Keep those that are, with its real rate.");
      line("# links:");
      byAddress.entrySet().stream()
          .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
          .limit(MOST_CLIENTS)
          .forEach(
              each ->
                  line(
                      "#   "
                          + quoted("to " + each.getKey())
                          + ": {when: {remote: "
                          + quoted(each.getKey())
                          + "}, dispatch: "
                          + bandwidth(each.getValue())
                          + "}"));
    }
  }

  private void addPolicies() {
    List<DestinationGroup> groups = DestinationGroup.of(seen.all(RowKind.DESTINATION));
    long allBytes = groups.stream().mapToLong(group -> group.sum(Row::bytes)).sum();
    line("");
    line("# One policy for each destination, busiest first. As they stand they only count.");
    line(
        groups.isEmpty()
            ? "# Only temporary destinations and the broker's own were seen."
            : "policies:");
    Set<String> names = new HashSet<>();
    for (DestinationGroup group : groups.subList(0, Math.min(MOST_POLICIES, groups.size()))) {
      long share = Math.round(100.0 * group.sum(Row::bytes) / Math.max(1, allBytes));
      String name = Printable.line(group.name).trim();
      line("  - name: " + quoted(!name.isEmpty() && names.add(name) ? name : group.pattern));
      line("    when: {destination: " + quoted(group.pattern) + "}");
      line(
          "    # "
              + traffic(count -> group.sum(row -> row.count(count)))
              + (allBytes == 0 ? "" : "; " + share + "% of all bytes"));
      line(
          share >= 25 && groups.size() > 1
              ? "    # importance: low    # if this is bulk, which can wait"
              : "    # importance: high   # if this must not wait");
    }
    if (groups.size() > MOST_POLICIES) {
      line("  # " + (groups.size() - MOST_POLICIES) + " quieter ones are left out.");
    }
  }

  private String traffic(ToLongFunction<CounterKind> counts) {
    StringJoiner words = new StringJoiner(", ");
    addTraffic(
        words,
        "sent",
        counts.applyAsLong(CounterKind.SENT),
        counts.applyAsLong(CounterKind.SENT_BYTES));
    addTraffic(
        words,
        "delivered",
        counts.applyAsLong(CounterKind.DELIVERED),
        counts.applyAsLong(CounterKind.DELIVERED_BYTES));
    return words.toString();
  }

  private void addTraffic(StringJoiner words, String verb, long messages, long bytes) {
    if (messages > 0) {
      words.add(
          NumberFormats.number(messages / seen.seconds())
              + "/s "
              + verb
              + (bytes == 0 ? "" : " of " + NumberFormats.bytes((double) bytes / messages)));
    }
  }

  private String bandwidth(long bytes) {
    return NumberFormats.bytes(Math.max(1, bytes / seen.seconds())) + "/s";
  }

  private static String quoted(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  /**
   * Appends a line, and escapes all but printable ASCII. Inside double quotes YAML undoes the
   * escapes, and in a comment they do no harm.
   */
  private void line(String text) {
    text.codePoints()
        .forEach(
            c ->
                file.append(
                    c >= ' ' && c <= '~'
                        ? String.valueOf((char) c)
                        : String.format(c > 0xffff ? "\\U%08x" : "\\u%04x", c)));
    file.append('\n');
  }
}
