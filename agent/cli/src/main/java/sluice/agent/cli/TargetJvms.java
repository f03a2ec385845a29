package sluice.agent.cli;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import sluice.agent.cli.remote.Processes;

/** Finds the process ids of the JVMs that a command should act on. */
final class TargetJvms {
  private TargetJvms() {}

  static long checked(long pid, CommandLine console) {
    if (pid <= 0) {
      throw new ParameterException(console, "a PID is a positive number");
    }
    return pid;
  }

  /** The one given, or else all of this user's that may have Sluice. */
  static List<Long> givenOrFound(@Nullable Long pid, CommandLine console) throws IOException {
    return pid != null
        ? Collections.singletonList(checked(pid, console))
        : Processes.HERE.withSluice();
  }

  static IOException noneFound() {
    return new IOException("Sluice runs in no JVM of this user");
  }
}
