package sluice.agent.cli;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.agent.simulator.LoadSearch;
import sluice.agent.simulator.ObservedLoad;
import sluice.agent.simulator.broker.Scenario;
import sluice.agent.simulator.result.PredictedMetric;
import sluice.agent.simulator.result.Prediction;
import sluice.agent.text.NumberFormats;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.PolicyReader;
import sluice.policy.parser.UnitParser;
import sluice.policy.parser.WorkloadReader;
import sluice.spi.host.Printable;

/**
 * The {@code plan} command: simulates traffic under a policy file to predict its delay, queue
 * length and loss.
 */
@Command(
    name = "plan",
    sortOptions = false,
    subcommands = CompareQueueDesignsCommand.class,
    description =
        "Find the load at which each class's trouble starts under a policy file, and predict its delay, queue length and loss.")
final class PlanCommand extends PredictingCommand {
  private static final long USUAL_NANOS = SECONDS.toNanos(60);
  private static final long SHORTEST_NANOS = SECONDS.toNanos(1);

  /** The most deliveries simulated for one load, since all of them may come to wait in memory. */
  private static final int MOST_DELIVERIES = 1_000_000;

  @Parameters(arity = "0..1", paramLabel = "FILE", description = "The policy file.")
  @Nullable Path file;

  @Option(
      names = "--class",
      paramLabel = "KEYS",
      description =
          "Traffic, as in \"topic: alerts, rate: 5/s, size: 1 KB, consumers: 15\". Repeatable.")
  List<String> entries = new ArrayList<>();

  @Option(names = "--load", paramLabel = "FILE", description = "A file with a list of 'classes'.")
  @Nullable Path loadFile;

  @Option(
      names = "--report",
      paramLabel = "DIR",
      description = "Take the traffic that these logs show. Repeatable.")
  List<Path> logs = new ArrayList<>();

  @Option(
      names = "--print-load",
      description = "Only print the logs' traffic as a file for --load.")
  boolean printsLoad;

  @Option(
      names = "--sweep",
      split = ",",
      paramLabel = "FACTOR",
      description = "Multiples of the load. The default is 0.25,0.5,1,1.5,2.")
  List<String> factors = Arrays.asList("0.25", "0.5", "1", "1.5", "2");

  @Option(
      names = "--no-search",
      description = "Try only the loads of --sweep, and do not search for where trouble starts.")
  boolean skipsSearch;

  @Option(
      names = "--line",
      paramLabel = "[LINK=]RATE",
      description = "What the line really carries, if not the rate in the file. Repeatable.")
  List<String> lines = new ArrayList<>();

  @Option(
      names = "--duration",
      paramLabel = "TIME",
      description = "Simulated time for each load. The default is 60s, or less for heavy traffic.")
  @Nullable String duration;

  @Option(
      names = "--condition",
      paramLabel = "NAME",
      description = "This condition holds throughout. Repeatable.")
  Set<String> holding = new LinkedHashSet<>();

  @Option(names = "--node", paramLabel = "NAME", description = "The agent's name.")
  String node = "";

  @Override
  boolean run(PrintWriter out) throws IOException {
    if (printsLoad) {
      if (logs.isEmpty()) {
        throw wrongUsage("--print-load needs --report");
      }
      out.print(ObservedLoad.of(readLogs(logs)));
      return true;
    }
    checkPageName();
    SortedSet<Double> loads = loads("--sweep", factors, PlanCommand::factor);
    try {
      return show(predict(scenario(), loads), out);

    } catch (OutOfMemoryError full) {
      throw new IOException(
          "The backlog does not fit in memory; lower --duration, or raise java's -Xmx", full);
    }
  }

  private Prediction predict(Scenario scenario, SortedSet<Double> loads) {
    long nanos = nanosFor(scenario.deliveriesPerSecond() * loads.last());
    Prediction prediction = new Prediction("class", "x");
    LoadSearch search = new LoadSearch(scenario, nanos, seed);
    loads.forEach(load -> prediction.outcomes.addAll(search.run(load)));
    if (!skipsSearch) {
      search.search();
    }
    prediction.onsets.addAll(search.onsets());
    if (html != null && !skipsSearch) {
      search.fillPlots();
    }
    prediction.plotted.addAll(search.comparableOutcomes());

    prediction.inputs.putAll(scenario.inputs(String.valueOf(file)));
    prediction.notes.add(
        "Each load ran for "
            + NumberFormats.duration(nanos)
            + ", of which the first fifth is left out. A topic's counts are for one subscriber.");
    if (prediction.outcomes.stream()
        .map(outcome -> outcome.get(PredictedMetric.GROWTH))
        .anyMatch(growth -> growth != null && growth > 0)) {
      prediction.notes.add(
          "Where a queue grows, so does its delay, until the broker slows the producers or its disk is full.");
    }
    prediction.notes.addAll(scenario.notes(loads.first(), nanos));
    if (!logs.isEmpty()) {
      prediction.notes.add(ObservedLoad.CAVEAT + " --print-load gives a file to edit.");
    }
    return prediction;
  }

  private Scenario scenario() throws IOException {
    if (file == null) {
      throw wrongUsage("Give a policy file, or 'designs'");
    }
    if (entries.isEmpty() && loadFile == null && logs.isEmpty()) {
      throw wrongUsage("Give the traffic with --class, --load or --report");
    }
    PolicySnapshot policy = PolicyReader.read(file);
    WorkloadReader load = new WorkloadReader();
    if (!logs.isEmpty()) {
      load.addText("--report", ObservedLoad.of(readLogs(logs)));
    }
    if (loadFile != null) {
      load.addFile(loadFile);
    }
    entries.forEach(entry -> load.addEntry("--class " + Printable.quoted(entry), entry));
    holding.forEach(
        name -> requireKnown("condition", name, policy.conditions.stream().map(each -> each.name)));
    Map<String, Double> rates = lineRates(policy);
    try {
      return new Scenario(policy, load.classes(), node, holding, rates);
    } catch (IllegalArgumentException incomplete) {
      throw wrongUsage(String.valueOf(incomplete.getMessage()));
    }
  }

  private Map<String, Double> lineRates(PolicySnapshot policy) {
    Map<String, Double> rates = new HashMap<>();
    for (String line : lines) {
      int equals = line.lastIndexOf('=');
      String link = equals < 0 ? Scenario.SHARED_LINK : line.substring(0, equals);
      if (equals >= 0) {
        requireKnown("link", link, policy.links.stream().map(each -> each.name));
      }
      rates.put(link, parsed("--line", line.substring(equals + 1), UnitParser::bytesPerSecond));
    }
    return rates;
  }

  private long nanosFor(double deliveriesPerSecond) {
    double most = MOST_DELIVERIES / deliveriesPerSecond * 1e9;
    long nanos =
        duration == null
            ? Math.max(SHORTEST_NANOS, Math.min(USUAL_NANOS, (long) most))
            : parsed("--duration", duration, text -> UnitParser.nanosBetween(text, "1 s", "24 h"));
    if ((double) nanos > most) {
      throw wrongUsage(
          "At the highest load that is "
              + NumberFormats.number(deliveriesPerSecond * (double) nanos / 1e9)
              + " deliveries, and the most is "
              + MOST_DELIVERIES
              + "; lower --duration, --sweep or the rates");
    }
    return nanos;
  }

  private static double factor(String text) {
    double factor = text.matches("\\d{0,4}\\.?\\d{1,6}") ? Double.parseDouble(text) : 0;
    if (factor < 0.01 || factor > 1000) {
      throw new IllegalArgumentException("write a factor from 0.01 to 1000");
    }
    return factor;
  }
}
