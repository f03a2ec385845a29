package sluice.agent.cli;

import java.io.IOException;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.agent.cli.view.StarterPolicyFile;

/**
 * The {@code init} command: prints a starter policy file from a JVM's traffic, with the cures that
 * {@code doctor} would propose.
 */
@Command(
    name = "init",
    description =
        "Watch a JVM, then print a starting file that only observes: its destinations, and the cures that doctor would propose.")
final class InitCommand extends DiagnosingCommand {
  @Parameters(index = "0", paramLabel = "PID", description = "The JVM's process id.")
  long pid;

  @Option(names = "--for", paramLabel = "TIME", description = "How long to watch. Default: 5s.")
  String time = "5s";

  @Override
  boolean run(PrintWriter out) throws IOException {
    out.print(StarterPolicyFile.of(watch(pid, time)));
    return true;
  }
}
