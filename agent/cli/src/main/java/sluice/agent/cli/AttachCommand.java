package sluice.agent.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.nio.file.Paths;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.agent.bootstrap.AgentOptions;
import sluice.agent.runtime.AttachRequest;
import sluice.agent.runtime.ShaperChainBuilder;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyOutline;
import sluice.policy.parser.PolicyReader;
import sluice.policy.parser.Variables;

/**
 * The {@code attach} command: loads the agent into a running JVM, or gives it another policy file.
 */
@Command(
    name = "attach",
    description =
        "Load Sluice into a running broker or application, or give it another policy file.")
final class AttachCommand extends JvmCommand {
  @Parameters(index = "0", paramLabel = "PID", description = "The JVM's process id.")
  long pid;

  @Parameters(index = "1", paramLabel = "FILE", description = "The policy file.")
  Path file = Paths.get("");

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description =
          "What a policy's 'node' key matches, and the agent's name in a fleet. Default: the name that it has.")
  String name = "";

  @Override
  boolean run(PrintWriter out) throws IOException {

    AgentOptions options = new AgentOptions(file.toAbsolutePath().normalize().toString(), name);
    send(pid, AttachRequest.toAttach(options, checkUpToAVariable()), out);
    return true;
  }

  /** Checks the file, and returns whether it has variables. Then only the target can check it. */
  private boolean checkUpToAVariable() {
    try {
      new ShaperChainBuilder()
          .prepare(
              PolicyReader.read(
                  file, FileContent::read, Variables.OF_ANOTHER_JVM, new PolicyOutline()));
      return false;
    } catch (Variables.UnknownHere variable) {
      return true;
    }
  }
}
