package sluice.agent.cli;

import java.io.IOException;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import sluice.policy.parser.OverrideRequest;

/** The {@code override} command: sets a rate or an importance that beats the file for a while. */
@Command(
    name = "override",
    description = "Set a rate or an importance that beats the policy file for a while.")
final class OverrideCommand extends IncidentCommand {
  @Option(
      names = "--selector",
      paramLabel = "SELECTOR",
      description = "Only the messages that this selects.")
  @Nullable String selector;

  @Option(
      names = "--rate",
      paramLabel = "RATE",
      description = "In place of the file's limits, such as 50/s or 1MB/s.")
  @Nullable String rate;

  @Option(
      names = "--importance",
      paramLabel = "LEVEL",
      description = "0 to 9, low, medium, high or critical.")
  @Nullable String importance;

  @Option(
      names = "--for",
      required = true,
      paramLabel = "TIME",
      description = "When it ends by itself, such as 30min.")
  @Nullable String duration;

  @Override
  boolean run(PrintWriter out) throws IOException {
    add("selector", selector);
    add("rate", rate);
    add("importance", importance);
    add("for", duration);
    return request(OverrideRequest.Action.OVERRIDE, out);
  }
}
