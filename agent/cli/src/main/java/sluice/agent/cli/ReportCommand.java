package sluice.agent.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.agent.cli.view.RunView;
import sluice.agent.telemetry.run.ReportPage;
import sluice.agent.telemetry.run.Run;
import sluice.agent.text.HtmlPage;

/** The {@code report} command: summarises report logs as tables, JSON or a page with plots. */
@Command(
    name = "report",
    description =
        "Show percentiles and counts per policy from logs, as a table or as a page with plots.")
final class ReportCommand extends Subcommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "DIR",
      description = "Folders of logs, or single logs. All are merged.")
  List<Path> places = new ArrayList<>();

  @Option(
      names = "--compare",
      paramLabel = "DIR",
      description = "The logs of an earlier run, to show beside this one. Repeatable.")
  List<Path> baseline = new ArrayList<>();

  @Option(names = "--html", paramLabel = "FILE", description = "Also write a self-contained page.")
  @Nullable Path html;

  @Option(names = "--json", description = "Print the result as JSON.")
  boolean json;

  @Override
  boolean run(PrintWriter out) throws IOException {
    if (html != null && html.toString().matches("(?si).*\\.(hlog|ya?ml)")) {
      throw wrongUsage("--html would write over a log or a policy file; name the page *.html");
    }
    List<Run> runs = new ArrayList<>();
    runs.add(readLogs(places));
    if (!baseline.isEmpty()) {
      runs.add(readLogs(baseline));
    }

    RunView view = new RunView(runs.get(0), baseline.isEmpty() ? null : runs.get(1));
    out.print(json ? view.json() + "\n" : view.text());
    if (html != null) {
      HtmlPage.write(html, ReportPage.of(runs));
    }
    return true;
  }
}
