package sluice.agent.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;
import sluice.policy.text.Printable;

/** A command whose failure is one line on standard error, and status 1. */
abstract class PrintingCommand implements Callable<Integer> {
  @Spec @Nullable CommandSpec spec;

  /** Returns whether it succeeded. */
  abstract boolean run(CommandLine console, PrintWriter out)
      throws IOException, InterruptedException;

  @Override
  public final Integer call() throws InterruptedException {
    CommandLine console = requireNonNull(spec).commandLine();
    try {
      return run(console, console.getOut()) ? 0 : 1;
    } catch (IOException failure) {
      console.getErr().println(Printable.line(String.valueOf(failure.getMessage())));
      return 1;
    } finally {
      console.getOut().flush();
    }
  }

  static IOException about(long pid, IOException failure) {
    return new IOException(pid + ": " + failure.getMessage(), failure);
  }
}
