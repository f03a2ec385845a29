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
import sluice.agent.report.run.SampleJson;
import sluice.agent.report.sample.Kind;
import sluice.agent.report.sample.Row;
import sluice.agent.report.sample.Sample;
import sluice.agent.text.Figures;
import sluice.enforcement.meter.Count;
import sluice.enforcement.meter.Side;
import sluice.policy.text.Printable;

/** A policy file that changes nothing yet, with what was seen in its comments. It is ASCII. */
public final class StartingFile {
  private static final int MOST_POLICIES = 50;
  private static final int MOST_CLIENTS = 10;

  private final Sample seen;
  private final StringBuilder file = new StringBuilder();

  private StartingFile(Sample seen) {
    this.seen = seen;
  }

  /** Throws if no message has passed. */
  public static String of(Sample seen) throws IOException {
    if (seen.all(Kind.DESTINATION).stream().noneMatch(Row::hasCounts)) {
      throw new IOException(
          "Sluice has seen no message there yet. Give it a file that holds 'mode: observe', and let traffic pass");
    }
    StartingFile starting = new StartingFile(seen);
    starting.addHead();
    starting.addCapacity();
    starting.addClients();
    starting.addPolicies();
    return starting.file.toString();
  }

  private void addHead() {
    line(
        "# A starting file, from "
            + Figures.number(seen.seconds())
            + " s of traffic in "
            + seen.all(Kind.PROVIDER).stream().map(Row::name).collect(Collectors.joining(" and "))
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
    addCapacity("dispatch", Side.BROKER, Count.DELIVERED_BYTES);
    addCapacity("ingress", Side.BROKER, Count.SENT_BYTES);
    addCapacity("send", Side.APPLICATION, Count.SENT_BYTES);
    if (total(Side.APPLICATION, Count.DELIVERED) > 0) {
      line("#   handlers: 4   # listener calls at once; about one a core, if they compute");
    }
  }

  private void addCapacity(String key, Side side, Count count) {
    long bytes = total(side, count);
    if (bytes > 0) {
      line("#   " + key + ": " + bandwidth(bytes));
    }
  }

  private long total(Side side, Count count) {
    return seen.all(Kind.CLASS).stream()
        .filter(row -> row.side().equals(side.toString()))
        .mapToLong(row -> row.count(count))
        .sum();
  }

  private void addClients() {
    List<Row> clients = SampleJson.busiest(seen.all(Kind.CLIENT));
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
        seen.all(Kind.CLIENT).stream()
            .filter(
                client ->
                    !client.text("remote").isEmpty() && client.count(Count.DELIVERED_BYTES) > 0)
            .collect(
                Collectors.toMap(
                    client -> client.text("remote").replaceFirst("%.*", ""),
                    client -> client.count(Count.DELIVERED_BYTES),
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
    List<Family> families = Family.of(seen.all(Kind.DESTINATION));
    long allBytes = families.stream().mapToLong(family -> family.sum(Row::bytes)).sum();
    line("");
    line("# One policy for each destination, busiest first. As they stand they only count.");
    line(
        families.isEmpty()
            ? "# Only temporary destinations and the broker's own were seen."
            : "policies:");
    Set<String> names = new HashSet<>();
    for (Family family : families.subList(0, Math.min(MOST_POLICIES, families.size()))) {
      long share = Math.round(100.0 * family.sum(Row::bytes) / Math.max(1, allBytes));
      String name = Printable.line(family.name).trim();
      line("  - name: " + quoted(!name.isEmpty() && names.add(name) ? name : family.pattern));
      line("    when: {destination: " + quoted(family.pattern) + "}");
      line(
          "    # "
              + traffic(count -> family.sum(row -> row.count(count)))
              + (allBytes == 0 ? "" : "; " + share + "% of all bytes"));
      line(
          share >= 25 && families.size() > 1
              ? "    # importance: low    # if this is bulk, which can wait"
              : "    # importance: high   # if this must not wait");
    }
    if (families.size() > MOST_POLICIES) {
      line("  # " + (families.size() - MOST_POLICIES) + " quieter ones are left out.");
    }
  }

  private String traffic(ToLongFunction<Count> counts) {
    StringJoiner words = new StringJoiner(", ");
    addTraffic(words, "sent", counts.applyAsLong(Count.SENT), counts.applyAsLong(Count.SENT_BYTES));
    addTraffic(
        words,
        "delivered",
        counts.applyAsLong(Count.DELIVERED),
        counts.applyAsLong(Count.DELIVERED_BYTES));
    return words.toString();
  }

  private void addTraffic(StringJoiner words, String verb, long messages, long bytes) {
    if (messages > 0) {
      words.add(
          Figures.number(messages / seen.seconds())
              + "/s "
              + verb
              + (bytes == 0 ? "" : " of " + Figures.bytes((double) bytes / messages)));
    }
  }

  private String bandwidth(long bytes) {
    return Figures.bytes(Math.max(1, bytes / seen.seconds())) + "/s";
  }

  private static String quoted(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  /** Inside double quotes YAML undoes the escapes, and in a comment they do no harm. */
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
