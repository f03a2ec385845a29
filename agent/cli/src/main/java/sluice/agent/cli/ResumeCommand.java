package sluice.agent.cli;

import java.io.IOException;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import sluice.policy.parser.OverrideRequest;

/** The {@code resume} command: ends pauses and overrides now. */
@Command(
    name = "resume",
    description = "End the pauses and overrides of one destination, or all of them.")
final class ResumeCommand extends IncidentCommand {
  @Override
  boolean run(PrintWriter out) throws IOException {
    return request(OverrideRequest.Action.RESUME, out);
  }
}
