package sluice.agent.cli;

import java.io.IOException;
import java.util.Properties;
import picocli.CommandLine;
import sluice.agent.cli.remote.AttachedJvm;
import sluice.agent.runtime.Order;
import sluice.policy.text.Printable;

/** Takes an order to the agent in another JVM. */
final class Orders {
  private Orders() {}

  /** Prints the answer, and returns the exit status. */
  static int send(long pid, Order order, CommandLine console) {
    String problem;
    try (AttachedJvm jvm = new AttachedJvm(Pids.checked(pid, console))) {
      jvm.loadAgent(order.toString());
      Properties answered = jvm.properties();
      if (order.succeededIn(answered)) {
        console.getOut().println(Printable.line(pid + ": " + order.answerIn(answered)));
        return 0;
      }
      problem = order.answerIn(answered);
    } catch (IOException e) {
      problem = String.valueOf(e.getMessage());
    }
    console.getErr().println(Printable.line(pid + ": " + problem));
    return 1;
  }
}
