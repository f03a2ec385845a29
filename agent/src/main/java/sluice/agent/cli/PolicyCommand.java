package sluice.agent.cli;

import static java.util.Objects.requireNonNull;

import java.io.PrintWriter;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import sluice.agent.runtime.Chains;
import sluice.agent.text.Json;
import sluice.policy.model.Place;
import sluice.policy.model.Snapshot;
import sluice.policy.read.PolicyException;
import sluice.policy.read.PolicyReader;
import sluice.policy.text.Printable;

/** A command that reads a policy file, and reports a bad one in the same way as all others. */
abstract class PolicyCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "FILE", description = "The policy file.")
  Path file = Paths.get("");

  @Option(names = "--json", description = "Print the result as JSON.")
  boolean json;

  @Spec @Nullable CommandSpec spec;

  abstract void run(Snapshot snapshot, PrintWriter out);

  @Override
  public final Integer call() {
    PrintWriter out = requireNonNull(spec).commandLine().getOut();
    try {
      run(Chains.prepare(PolicyReader.read(file)), out);
      return 0;
    } catch (PolicyException problem) {
      requireNonNull(spec).commandLine().getErr().println(problem.getMessage());
      if (json) {
        out.println(
            new Json().put("valid", false).put("error", finding(problem.place, problem.reason)));
      }
      return 1;
    }
  }

  ParameterException wrongUsage(String message) {
    return new ParameterException(requireNonNull(spec).commandLine(), Printable.line(message));
  }

  static Json finding(Place place, String message) {
    return new Json().put("file", place.file).put("line", place.line).put("message", message);
  }
}
