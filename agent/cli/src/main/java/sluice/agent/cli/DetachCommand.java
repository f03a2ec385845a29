package sluice.agent.cli;

import java.io.IOException;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import sluice.agent.runtime.AttachRequest;

/**
 * The {@code detach} command: releases all waiting traffic in a running JVM, and removes the
 * agent's hooks.
 */
@Command(
    name = "detach",
    description = "Release all that waits in a running JVM, and remove Sluice's hooks.")
final class DetachCommand extends JvmCommand {
  @Parameters(index = "0", paramLabel = "PID", description = "The JVM's process id.")
  long pid;

  @Override
  boolean run(PrintWriter out) throws IOException {
    send(pid, AttachRequest.toDetach(), out);
    return true;
  }
}
