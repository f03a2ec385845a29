package sluice.agent.cli;

import java.io.PrintWriter;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import sluice.agent.text.Json;
import sluice.policy.model.Snapshot;
import sluice.policy.resolve.Review;
import sluice.policy.resolve.Warning;
import sluice.policy.text.Printable;

@Command(
    name = "check",
    description = "Validate a policy file, and warn of policies that can have no effect.")
final class CheckCommand extends PolicyCommand {
  @Override
  void run(Snapshot snapshot, PrintWriter out) {
    List<Warning> warnings = Review.of(snapshot);
    if (json) {
      out.println(
          new Json()
              .put("valid", true)
              .put("policies", snapshot.whole().policies.size())
              .put(
                  "warnings",
                  warnings.stream()
                      .map(warning -> finding(warning.place, warning.message))
                      .collect(Collectors.toList())));
      return;
    }
    warnings.forEach(
        warning -> out.println(Printable.line(warning.place + ": warning: " + warning.message)));
    out.println(Printable.line(file + ": OK (" + snapshot.summary() + ")"));
  }
}
