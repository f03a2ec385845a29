package sluice.agent.cli;

import java.io.PrintWriter;
import java.nio.file.Path;
import java.nio.file.Paths;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.agent.runtime.Chains;
import sluice.agent.text.Json;
import sluice.policy.model.Place;
import sluice.policy.model.Snapshot;
import sluice.policy.read.PolicyException;
import sluice.policy.read.PolicyReader;

/** A command that reads a policy file, and reports a bad one in the same way as all others. */
abstract class PolicyCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "FILE", description = "The policy file.")
  Path file = Paths.get("");

  @Option(names = "--json", description = "Print the result as JSON.")
  boolean json;

  abstract void run(Snapshot snapshot, PrintWriter out);

  @Override
  public final Integer call() {
    PrintWriter out = console().getOut();
    try {
      run(Chains.prepare(PolicyReader.read(file)), out);
      return 0;
    } catch (PolicyException problem) {
      console().getErr().println(problem.getMessage());
      if (json) {
        out.println(
            new Json().put("valid", false).put("error", finding(problem.place, problem.reason)));
      }
      return 1;
    }
  }

  static Json finding(Place place, String message) {
    return new Json().put("file", place.file).put("line", place.line).put("message", message);
  }
}
