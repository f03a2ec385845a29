package sluice.agent.cli;

import java.io.IOException;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import sluice.agent.cli.remote.RunningAgent;
import sluice.agent.cli.view.StarterPolicyFile;

/**
 * The {@code init} command: prints a starter policy file from the traffic that a running agent has
 * seen.
 */
@Command(
    name = "init",
    description = "Print a commented starting file from the traffic that Sluice has seen in a JVM.")
final class InitCommand extends JvmCommand {
  @Parameters(index = "0", paramLabel = "PID", description = "The JVM's process id.")
  long pid;

  @Override
  boolean run(PrintWriter out) throws IOException {
    try {
      out.print(StarterPolicyFile.of(RunningAgent.in(checked(pid)).sample()));
      return true;
    } catch (RunningAgent.Absent absent) {
      throw new IOException(
          pid
              + ": "
              + absent.getMessage()
              + ". Attach it with a file that holds 'mode: observe', and let traffic pass",
          absent);
    } catch (IOException failure) {
      throw about(pid, failure);
    }
  }
}
