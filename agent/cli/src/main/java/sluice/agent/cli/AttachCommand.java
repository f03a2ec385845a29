package sluice.agent.cli;

import java.nio.file.Path;
import java.nio.file.Paths;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.agent.bootstrap.AgentOptions;
import sluice.agent.runtime.AttachRequest;
import sluice.agent.runtime.ShaperChainBuilder;
import sluice.policy.parser.PolicyException;
import sluice.policy.parser.PolicyReader;

/**
 * The {@code attach} command: loads the agent into a running JVM, or gives it another policy file.
 */
@Command(
    name = "attach",
    description =
        "Load Sluice into a running broker or application, or give it another policy file.")
final class AttachCommand extends Subcommand {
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
  public Integer call() {
    CommandLine console = console();
    try {
      ShaperChainBuilder.prepare(PolicyReader.read(file));
    } catch (PolicyException problem) {
      console.getErr().println(problem.getMessage());
      return 1;
    }
    return AttachRequests.send(
        pid,
        AttachRequest.of(new AgentOptions(file.toAbsolutePath().normalize().toString(), name)),
        console);
  }
}
