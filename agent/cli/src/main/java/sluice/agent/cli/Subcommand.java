package sluice.agent.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import sluice.policy.text.Spelling;
import sluice.spi.host.Printable;

/**
 * The base of all commands. It gives access to the console, and one way to reject arguments, with
 * exit status 2.
 */
abstract class Subcommand implements Callable<Integer> {
  @Spec @Nullable CommandSpec spec;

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
