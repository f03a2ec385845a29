package sluice.agent.cli;

import java.io.IOException;
import sluice.agent.cli.remote.RunningAgent;
import sluice.agent.cli.remote.TemporaryAttachment;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.policy.parser.UnitParser;

/** The base of commands that watch a JVM's traffic for a while, with or without Sluice in it. */
abstract class DiagnosingCommand extends JvmCommand {
  /**
   * Watches, and returns the agent's figures with its findings. A JVM without Sluice gets it for
   * that time.
   *
   * @param time as the user wrote it
   */
  final Sample watch(long pid, String time) throws IOException {
    long nanos = nanosOf(time);
    try (TemporaryAttachment attachment = new TemporaryAttachment(checked(pid))) {
      RunningAgent agent = RunningAgent.in(pid);
      try {
        requireMeasuring(agent.status());
      } catch (RunningAgent.Absent absent) {
        attachment.attach();
      }
      if (isTerminal()) {
        printError("Watching " + pid + " for " + time + ". No traffic is changed.");
      }
      return agent.diagnose(nanos);
    } catch (IOException failure) {
      throw about(pid, failure);
    }
  }

  private long nanosOf(String time) {
    try {
      return UnitParser.nanosBetween(time, "3 s", "10 min");
    } catch (IllegalArgumentException wrong) {
      throw wrongUsage("--for: " + wrong.getMessage());
    }
  }

  private static void requireMeasuring(Sample status) throws IOException {
    Row row = status.one(RowKind.STATUS);
    if (row.number("loaded") == 0 || row.text("mode").equalsIgnoreCase("off")) {
      throw new IOException(
          "Sluice measures nothing there, since its policy file is broken or says 'mode: off'. Write 'mode: observe' in "
              + row.text("file"));
    }
  }
}
