package sluice.it.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import jakarta.jms.MessageConsumer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.application.support.MemoryConsumer;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;

/** What the agent and its commands need of a JVM, and what they leave in it. */
@Tag(Matrix.ONCE)
class FootprintIT {
  private static final String LISTENING = "0A";

  @TempDir Path folder;

  @Test
  @Tag(Matrix.SLOW)
  void commandsLeaveNoConnectorAndNoPort() throws Exception {
    assumeTrue(Files.exists(Path.of("/proc/self/net/tcp")), "needs Linux");
    try (Broker broker = Matrix.broker().withPolicy("mode: observe").start()) {
      String pid = broker.jvm().pid();
      Set<String> before = listeningSockets(pid);

      for (String command : List.of("status", "top")) {
        Jvm run = Jvm.command(command, pid);
        assertThat(run.awaitExit()).as("%s", run.output()).isZero();
      }

      assertThat(listeningSockets(pid)).isNotEmpty().isEqualTo(before);
      assertThat(broker.jvm().diagnose("Thread.print")).noneMatch(line -> line.contains("RMI "));
    }
  }

  @ParameterizedTest(name = "on Java {0}")
  @ValueSource(ints = {17, 25})
  @Tag(Matrix.SLOW)
  void theSmallestRuntimeImageIsEnough(int java) throws Exception {
    Path policy =
        Files.writeString(
            folder.resolve("qos.yaml"),
            """
            report: {directory: logs, interval: 100 ms}
            capacity: {handlers: auto}
            conditions: {busy: {metric: cpu, above: 85%}, full: {metric: heap, above: 90%}}
            policies:
              - {limit: {rate: 1/h, burst: 3}}
              - {when: {condition: [busy, full]}, importance: low}
            """);
    List<String> arguments =
        List.of(
            "-XX:TieredStopAtLevel=1",
            "--limit-modules=java.base,java.instrument",
            "-javaagent:" + Jvm.agentJar() + "=" + policy,
            "-cp",
            System.getProperty("java.class.path"),
            Poller.class.getName());
    try (Jvm application = new Jvm(Matrix.javaHome(java), arguments)) {
      assertThat(application.awaitLine("received", 0)).isEqualTo("received 3");

      Jvm status = Jvm.command("status", application.pid());
      assertThat(status.awaitExit()).as("%s", status.output()).isZero();
      assertThat(Jvm.command("top", application.pid()).awaitExit()).isZero();
      assertThat(application.awaitExit()).isZero();
      assertThat(application.output())
          .noneMatch(line -> line.contains("fault") || line.contains("Exception in"));
      assertThat(folder.resolve("logs")).isNotEmptyDirectory();
      assertThat(application.output())
          .filteredOn(line -> line.contains("cannot be read"))
          .singleElement()
          .asString()
          .contains("'full'", "lacks the module java.management");
    }
  }

  /** The inodes of the process's TCP sockets that listen. */
  private static Set<String> listeningSockets(String pid) throws IOException {
    Path process = Path.of("/proc", pid);
    Set<String> open = new HashSet<>();
    try (Stream<Path> descriptors = Files.list(process.resolve("fd"))) {
      for (Path descriptor : descriptors.toList()) {
        try {
          open.add(Files.readSymbolicLink(descriptor).toString());
        } catch (IOException closedMeanwhile) {
          // A socket that listens stays open.
        }
      }
    }
    Set<String> listening = new HashSet<>();
    for (String table : List.of("net/tcp", "net/tcp6")) {
      Path file = process.resolve(table);
      for (String line : Files.exists(file) ? Files.readAllLines(file) : List.<String>of()) {
        String[] fields = line.trim().split(" +", -1);
        if (fields[3].equals(LISTENING) && open.contains("socket:[" + fields[9] + "]")) {
          listening.add(fields[9]);
        }
      }
    }
    return listening;
  }

  /** An application that needs only {@code java.base}. */
  static final class Poller {
    public static void main(String[] arguments) throws Exception {
      MessageConsumer consumer = new MemoryConsumer(MemoryConsumer.queueOf(10));
      int received = 0;
      while (consumer.receive(500) != null) {
        received++;
      }
      System.out.println("received " + received);
      System.in.read();
    }
  }
}
