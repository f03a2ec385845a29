package sluice.agent.cli.view;

import static sluice.agent.text.PolicyText.quoted;

import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.ToLongFunction;
import sluice.agent.telemetry.diagnosis.Diagnosis;
import sluice.agent.telemetry.diagnosis.trouble.Finding;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.NumberFormats;
import sluice.agent.text.PolicyText;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.spi.host.Printable;

/**
 * Generates the output of {@code init}: a policy file that only observes, with the cures of a
 * diagnosis, and the traffic in its comments. The text is ASCII.
 */
public final class StarterPolicyFile {
  private static final int MOST_POLICIES = 50;
  private static final int MOST_CLIENTS = 10;

  private final Sample seen;
  private final List<Finding> troubles;
  private final CureText cures;
  private final StringBuilder file = new StringBuilder();

  private StarterPolicyFile(Sample seen) {
    this.seen = seen;
    troubles = Diagnosis.in(seen).troubles();
    cures = new CureText(troubles);
  }

  /** Returns the text of the file. Throws if no message has passed. */
  public static String of(Sample seen) throws IOException {
    if (seen.all(RowKind.DESTINATION).stream().noneMatch(Row::hasCounts)
        && Diagnosis.in(seen).troubles().isEmpty()) {
      throw new IOException(
          "Sluice has seen no message there yet. Run this again, and let traffic pass meanwhile");
    }
    StarterPolicyFile starting = new StarterPolicyFile(seen);
    starting.addHead();
    starting.addCapacity();
    starting.addClients();
    starting.addLinks();
    starting.cures.section("fields", Finding.Part.FIELD).forEach(starting::line);
    starting.addPolicies();
    return starting.file.toString();
  }

  private void addHead() {
    String seconds = NumberFormats.number(seen.seconds());
    String providers = String.join(" and ", seen.names(RowKind.PROVIDER));
    line("# A starting file, from " + seconds + " s of traffic in " + providers + ".");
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

    line("");
    line("# The busiest clients, for 'user' or 'client-id' in a 'when':");
    seen.busiest(RowKind.CLIENT).limit(MOST_CLIENTS).forEach(this::addClient);
  }

  private void addClient(Row client) {
    String user =
        client.text("user").isEmpty() ? "" : ", user " + Printable.quoted(client.text("user"));
    String at = client.text("remote").isEmpty() ? "" : ", at " + client.text("remote");
    line("#   " + Printable.quoted(client.name()) + user + at + ": " + traffic(client::count));
  }

  private void addLinks() {
    List<String> full = cures.section("links", Finding.Part.LINK);
    if (!full.isEmpty()) {
      line("");
      line("# Found to be full:");
      full.forEach(this::line);
      return;
    }
    Map<String, Long> byAddress = new HashMap<>();
    for (Row client : seen.all(RowKind.CLIENT)) {
      long bytes = client.count(CounterKind.DELIVERED_BYTES);
      if (!client.text("remote").isEmpty() && bytes > 0) {
        byAddress.merge(client.text("remote").replaceFirst("%.*", ""), bytes, Long::sum);
      }
    }
    if (!byAddress.isEmpty()) {
      line("");
      line(
          "# Consumers behind a narrower line than the rest. Keep those that are, with its real rate.");
      line("# links:");
      byAddress.entrySet().stream()
          .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
          .limit(MOST_CLIENTS)
          .forEach(each -> addLink(each.getKey(), each.getValue()));
    }
  }

  private void addLink(String address, long bytes) {
    String when = "{remote: " + quoted(address) + "}";
    line(
        "#   "
            + quoted("to " + address)
            + ": {when: "
            + when
            + ", dispatch: "
            + bandwidth(bytes)
            + "}");
  }

  private void addPolicies() {
    List<DestinationGroup> groups = DestinationGroup.of(seen.all(RowKind.DESTINATION));
    long allBytes = groups.stream().mapToLong(group -> group.sum(Row::bytes)).sum();
    line("");
    Set<String> names = new HashSet<>();
    boolean hasCures = troubles.stream().anyMatch(each -> !each.all(Finding.Part.POLICY).isEmpty());
    line(
        groups.isEmpty() && !hasCures
            ? "# Only temporary destinations and the broker's own were seen."
            : "policies:");
    cures.policies(true, names).forEach(this::line);
    line("  # One policy for each destination, busiest first. As they stand they only count.");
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
    addTraffic(words, counts, CounterKind.SENT, CounterKind.SENT_BYTES);
    addTraffic(words, counts, CounterKind.DELIVERED, CounterKind.DELIVERED_BYTES);
    return words.toString();
  }

  private void addTraffic(
      StringJoiner words,
      ToLongFunction<CounterKind> counts,
      CounterKind kind,
      CounterKind itsBytes) {
    long messages = counts.applyAsLong(kind);
    long bytes = counts.applyAsLong(itsBytes);
    if (messages > 0) {
      words.add(
          NumberFormats.number(messages / seen.seconds())
              + "/s "
              + kind.key
              + (bytes == 0 ? "" : " of " + NumberFormats.bytes((double) bytes / messages)));
    }
  }

  private String bandwidth(long bytes) {
    return NumberFormats.bytes(Math.max(1, bytes / seen.seconds())) + "/s";
  }

  private void line(String text) {
    file.append(PolicyText.ascii(text)).append('\n');
  }
}
