package sluice.agent.cli;

import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine.Command;
import sluice.agent.text.JsonWriter;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.PolicyLinter;
import sluice.policy.resolve.PolicyWarning;
import sluice.spi.host.Printable;

/**
 * The {@code check} command: validates a policy file, and warns of policies that can have no
 * effect.
 */
@Command(
    name = "check",
    description = "Validate a policy file, and warn of policies that can have no effect.")
final class CheckCommand extends PolicyCommand {
  @Override
  void run(PolicySnapshot snapshot, PrintWriter out) {
    List<PolicyWarning> warnings = PolicyLinter.of(snapshot);
    if (json) {
      out.println(
          new JsonWriter()
              .put("valid", true)
              .put("policies", snapshot.withObserved().policies.size())
              .putEach("warnings", warnings, each -> finding(each.location, each.message)));
      return;
    }
    warnings.forEach(
        warning -> out.println(Printable.line(warning.location + ": warning: " + warning.message)));
    out.println(Printable.line(file + ": OK (" + snapshot.summary() + ")"));
  }
}
