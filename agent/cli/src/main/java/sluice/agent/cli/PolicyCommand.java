package sluice.agent.cli;

import java.io.PrintWriter;
import java.nio.file.Path;
import java.nio.file.Paths;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.agent.runtime.ShaperChainBuilder;
import sluice.agent.text.JsonWriter;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.SourceLocation;
import sluice.policy.parser.PolicyException;
import sluice.policy.parser.PolicyReader;

/**
 * The base of commands that read a policy file. It reports a bad file in the same way for all of
 * them.
 */
abstract class PolicyCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "FILE", description = "The policy file.")
  Path file = Paths.get("");

  @Option(names = "--json", description = "Print the result as JSON.")
  boolean json;

  abstract void run(PolicySnapshot snapshot, PrintWriter out);

  @Override
  final boolean run(PrintWriter out) {
    try {
      run(new ShaperChainBuilder().prepare(PolicyReader.read(file)), out);
      return true;
    } catch (PolicyException problem) {
      printError(String.valueOf(problem.getMessage()));
      if (json) {
        out.println(
            new JsonWriter()
                .put("valid", false)
                .put("error", finding(problem.location, problem.reason)));
      }
      return false;
    }
  }

  static JsonWriter finding(SourceLocation location, String message) {
    return new JsonWriter()
        .put("file", location.file)
        .put("line", location.line)
        .put("message", message);
  }
}
