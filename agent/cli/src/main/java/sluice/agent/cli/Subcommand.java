package sluice.agent.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import sluice.agent.telemetry.run.Run;
import sluice.policy.parser.PolicyException;
import sluice.policy.text.Spelling;
import sluice.spi.host.Printable;

/**
 * The base of all commands. It reports a failure as one line on standard error with exit status 1,
 * and wrong usage with status 2.
 */
abstract class Subcommand implements Callable<Integer> {
  @Spec @Nullable CommandSpec spec;

  /** Returns whether it succeeded. */
  abstract boolean run(PrintWriter out) throws IOException, InterruptedException;

  @Override
  public final Integer call() throws InterruptedException {
    PrintWriter out = console().getOut();
    try {
      return run(out) ? 0 : 1;
    } catch (IOException | PolicyException failure) {
      printError(String.valueOf(failure.getMessage()));
      return 1;
    } finally {
      out.flush();
    }
  }

  final void printError(String line) {
    console().getErr().println(Printable.line(line));
  }

  /** Merges the logs in those places, and prints the warnings about them. */
  final Run readLogs(List<Path> places) throws IOException {
    Run run = Run.read(places);
    run.warnings.forEach(warning -> printError("warning: " + warning));
    return run;
  }

  final CommandLine console() {
    return requireNonNull(spec).commandLine();
  }

  final ParameterException wrongUsage(String message) {
    return new ParameterException(console(), Printable.line(message));
  }

  final void requireKnown(String what, String name, Stream<String> names) {
    List<String> known = names.collect(toList());
    if (!known.contains(name)) {
      throw wrongUsage(
          "Unknown " + what + " " + Printable.quoted(name) + "; " + Spelling.advice(name, known));
    }
  }
}
