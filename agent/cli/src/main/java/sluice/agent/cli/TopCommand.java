package sluice.agent.cli;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.agent.cli.remote.RunningAgent;
import sluice.agent.cli.view.TopView;
import sluice.agent.telemetry.sample.Sample;

/** The {@code top} command: shows live tables of a running agent's policies, links and clients. */
@Command(
    name = "top",
    description =
        "Show live tables of policies, links and clients, and why each consumer or producer waits.")
final class TopCommand extends JvmCommand {
  private static final String CLEAR_SCREEN = "\u001b[H\u001b[2J";
  private static final int ROWS_ON_A_SCREEN = 8;

  @Parameters(
      arity = "0..1",
      paramLabel = "PID",
      description = "The JVM's process id; needless if only one has Sluice.")
  @Nullable Long pid;

  @Option(
      names = "--count",
      paramLabel = "N",
      description =
          "Stop after so many frames, a second apart. The default is no end on a terminal, and else 1.")
  @Nullable Integer count;

  @Option(names = "--json", description = "Print one line of JSON for each frame.")
  boolean json;

  @Override
  boolean run(PrintWriter out) throws IOException, InterruptedException {
    if (count != null && count < 1) {
      throw wrongUsage("--count is at least 1");
    }
    List<Long> found = givenOrFound(pid);
    if (found.size() != 1) {
      throw found.isEmpty()
          ? noneFound()
          : new IOException("several JVMs have Sluice; give one of " + found);
    }
    try {
      show(RunningAgent.in(found.get(0)), out);
      return true;
    } catch (IOException failure) {
      throw about(found.get(0), failure);
    }
  }

  private void show(RunningAgent agent, PrintWriter out) throws IOException, InterruptedException {
    boolean live = count == null && !json && isTerminal();
    Sample before = agent.sample();
    for (int frame = 0;
        (live || frame < (count == null ? 1 : count)) && !out.checkError();
        frame++) {
      SECONDS.sleep(1);
      Sample now = agent.sample();
      TopView view = new TopView(before, now);
      out.print(
          json
              ? view.json() + "\n"
              : live ? CLEAR_SCREEN + view.text(ROWS_ON_A_SCREEN) : view.text(Integer.MAX_VALUE));
      before = now;
    }
  }
}
