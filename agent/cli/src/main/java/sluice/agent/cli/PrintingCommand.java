package sluice.agent.cli;

import java.io.IOException;
import java.io.PrintWriter;
import picocli.CommandLine;
import sluice.spi.host.Printable;

/**
 * The base of commands that report a failure as one line on standard error, and exit with status 1.
 */
abstract class PrintingCommand extends Subcommand {
  /** Returns whether it succeeded. */
  abstract boolean run(CommandLine console, PrintWriter out)
      throws IOException, InterruptedException;

  @Override
  public final Integer call() throws InterruptedException {
    CommandLine console = console();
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
