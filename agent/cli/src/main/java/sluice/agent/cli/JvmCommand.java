package sluice.agent.cli;

import java.io.Console;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import sluice.agent.cli.remote.AttachedJvm;
import sluice.agent.cli.remote.Processes;
import sluice.agent.runtime.AttachRequest;
import sluice.spi.host.Printable;

/** The base of commands that act on a running JVM, which they know by its process id. */
abstract class JvmCommand extends Subcommand {
  final long checked(long pid) {
    if (pid <= 0) {
      throw wrongUsage("a PID is a positive number");
    }
    return pid;
  }

  /** The one given, or else all of this user's that may have Sluice. */
  final List<Long> givenOrFound(@Nullable Long pid) throws IOException {
    return pid != null ? Collections.singletonList(checked(pid)) : Processes.HERE.withSluice();
  }

  /** Sends a request, and prints the answer. Throws if the request fails. */
  final void send(long pid, AttachRequest request, PrintWriter out) throws IOException {
    try (AttachedJvm jvm = new AttachedJvm(checked(pid))) {
      jvm.loadAgent(request.toString());
      Properties answered = jvm.properties();
      String otherRelease = request.otherReleaseIn(answered);
      String answer =
          request.answerIn(answered) + (otherRelease == null ? "" : "; " + otherRelease);
      if (!request.succeededIn(answered)) {
        throw new IOException(answer);
      }
      out.println(Printable.line(pid + ": " + answer));
    } catch (IOException failure) {
      throw about(pid, failure);
    }
  }

  static IOException about(long pid, IOException failure) {
    return new IOException(pid + ": " + failure.getMessage(), failure);
  }

  static IOException noneFound() {
    return new IOException("Sluice runs in no JVM of this user");
  }

  /** From Java 22 there can be a console without a terminal. */
  @SuppressWarnings("SystemConsoleNull")
  static boolean isTerminal() {
    try {
      return System.console() != null
          && (Boolean) Console.class.getMethod("isTerminal").invoke(System.console());
    } catch (ReflectiveOperationException before22) {
      return true;
    }
  }
}
