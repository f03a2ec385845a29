package sluice.agent.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import sluice.agent.simulator.result.Prediction;
import sluice.agent.text.HtmlPage;
import sluice.spi.host.Printable;

/** The base of commands that run a model at several loads, and print or plot the predictions. */
abstract class PredictingCommand extends Subcommand {
  private static final int MOST_LOADS = 20;

  @Option(names = "--seed", paramLabel = "N", description = "Another gives other random arrivals.")
  long seed = 1;

  @Option(names = "--html", paramLabel = "FILE", description = "Also write a page with plots.")
  @Nullable Path html;

  @Option(names = "--json", description = "Print the result as JSON.")
  boolean json;

  /**
   * Checks the name given to {@code --html}. Call it before the work, so that a typing mistake
   * neither wastes time nor overwrites a file.
   */
  void checkPageName() {
    if (html != null && !html.toString().matches("(?si).*\\.html?")) {
      throw wrongUsage("--html takes the name of a page, such as plan.html");
    }
  }

  boolean show(Prediction prediction, PrintWriter out) throws IOException {
    prediction.inputs.put("command", commandLine());
    out.print(json ? prediction.json() + "\n" : prediction.text());
    if (html != null) {
      HtmlPage.write(html, prediction.page());
    }
    return true;
  }

  /** The command's words, quoted where a shell needs that. */
  private String commandLine() {
    return console().getParseResult().originalArgs().stream()
        .map(word -> word.matches("[\\w./,:=-]+") ? word : "'" + word.replace("'", "'\\''") + "'")
        .collect(Collectors.joining(" "));
  }

  SortedSet<Double> loads(String option, List<String> texts, Function<String, Double> parser) {
    SortedSet<Double> loads = new TreeSet<>();
    texts.forEach(text -> loads.add(parsed(option, text.trim(), parser)));
    if (loads.isEmpty() || loads.size() > MOST_LOADS) {
      throw wrongUsage(option + " takes from 1 to " + MOST_LOADS + " values");
    }
    return loads;
  }

  <T> T parsed(String option, String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException refused) {
      throw wrongUsage(option + " " + Printable.quoted(text) + ": " + refused.getMessage());
    }
  }
}
