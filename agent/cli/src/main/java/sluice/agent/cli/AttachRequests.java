package sluice.agent.cli;

import java.io.IOException;
import java.util.Properties;
import picocli.CommandLine;
import sluice.agent.cli.remote.AttachedJvm;
import sluice.agent.runtime.AttachRequest;
import sluice.spi.host.Printable;

/** Sends an attach or detach request to another JVM. */
final class AttachRequests {
  private AttachRequests() {}

  /** Prints the answer, and returns the exit status. */
  static int send(long pid, AttachRequest request, CommandLine console) {
    String problem;
    try (AttachedJvm jvm = new AttachedJvm(TargetJvms.checked(pid, console))) {
      jvm.loadAgent(request.toString());
      Properties answered = jvm.properties();
      if (request.succeededIn(answered)) {
        console.getOut().println(Printable.line(pid + ": " + request.answerIn(answered)));
        return 0;
      }
      problem = request.answerIn(answered);
    } catch (IOException e) {
      problem = String.valueOf(e.getMessage());
    }
    console.getErr().println(Printable.line(pid + ": " + problem));
    return 1;
  }
}
