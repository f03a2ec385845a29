package sluice.agent.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import sluice.agent.text.JsonWriter;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.HostOnlySettings;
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
    List<String> notes = notesOnHosts(snapshot);
    if (json) {
      out.println(
          new JsonWriter()
              .put("valid", true)
              .put("policies", snapshot.withObserved().policies.size())
              .putEach("warnings", warnings, each -> finding(each.location, each.message))
              .put("notes", notes));
      return;
    }
    warnings.forEach(
        warning -> out.println(Printable.line(warning.location + ": warning: " + warning.message)));
    notes.forEach(note -> out.println(Printable.line(file + ": note: " + note)));
    out.println(Printable.line(file + ": OK (" + snapshot.summary() + ")"));
  }

  /** Says which settings need which host, unless the file is plainly a broker's. */
  private static List<String> notesOnHosts(PolicySnapshot snapshot) {
    List<String> notes = new ArrayList<>();
    HostOnlySettings.ofApplications(snapshot)
        .values()
        .forEach(setting -> notes.add(setting + " acts only in an application"));
    if (!notes.isEmpty()) {
      HostOnlySettings.ofBrokers(snapshot)
          .values()
          .forEach(setting -> notes.add(setting + " acts only in a broker"));
    }
    return notes;
  }
}
