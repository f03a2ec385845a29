package sluice.agent.cli;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import sluice.agent.runtime.Order;

@Command(
    name = "detach",
    description = "Release all that waits in a running JVM, and remove Sluice's hooks.")
final class DetachCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "PID", description = "The JVM's process id.")
  long pid;

  @Spec @Nullable CommandSpec spec;

  @Override
  public Integer call() {
    return Orders.send(pid, Order.of(null), requireNonNull(spec).commandLine());
  }
}
