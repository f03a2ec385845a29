package sluice.agent.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.agent.cli.remote.RunningAgent;
import sluice.agent.cli.view.StatusView;

/**
 * The {@code status} command: says whether the agent is working, in one JVM or in all of this
 * user's.
 */
@Command(
    name = "status",
    description = "Say whether Sluice is working. The exit status is 1 if it is not.")
final class StatusCommand extends JvmCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "PID",
      description = "The JVM's process id; without it, every JVM of this user that has Sluice.")
  @Nullable Long pid;

  @Option(
      names = "--strict",
      description = "Fail on a warning too, such as a rejected edit or a full disk.")
  boolean strict;

  @Option(names = "--json", description = "Print one line of JSON for each JVM.")
  boolean json;

  @Override
  boolean run(PrintWriter out) throws IOException {
    List<StatusView> all = new ArrayList<>();
    for (long each : givenOrFound(pid)) {
      try {
        all.add(new StatusView(each, RunningAgent.in(each).status()));
      } catch (IOException failure) {
        // A broker's command-line tool can have the -javaagent flag too, with no agent running.
        if (pid != null || !(failure instanceof RunningAgent.Absent)) {
          all.add(StatusView.unreachable(each, String.valueOf(failure.getMessage())));
        }
      }
    }
    if (all.isEmpty()) {
      throw noneFound();
    }
    all.forEach(status -> out.print(json ? status.json() + "\n" : status.text()));
    return all.stream().allMatch(status -> status.isWorking() && !(strict && status.hasProblems()));
  }
}
