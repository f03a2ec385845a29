package sluice.agent.cli;

import java.io.IOException;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import sluice.policy.parser.OverrideRequest;

/** The {@code pause} command: keeps a destination's messages in the broker for a while. */
@Command(name = "pause", description = "Keep a destination's messages in the broker for a while.")
final class PauseCommand extends IncidentCommand {
  @Option(
      names = "--selector",
      paramLabel = "SELECTOR",
      description = "Only the messages that this selects.")
  @Nullable String selector;

  @Option(
      names = "--for",
      required = true,
      paramLabel = "TIME",
      description = "When it ends by itself, such as 30min.")
  @Nullable String duration;

  @Override
  boolean run(PrintWriter out) throws IOException {
    add("selector", selector);
    add("for", duration);
    return request(OverrideRequest.Action.PAUSE, out);
  }
}
