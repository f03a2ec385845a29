package sluice.it.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Jvm;

/**
 * Every command of Sluice's that the manual shows succeeds, on a running broker if it needs one.
 */
@Tag(Matrix.ONCE)
class CommandsIT {
  private static final Pattern COMMAND =
      Pattern.compile("(?m)^    (java -jar sluice-agent\\.jar (?:.*\\\\\n)*.*)");
  private static final Pattern ON_A_JVM =
      Pattern.compile(
          "jar (status|top|doctor|init|attach|detach|pause|override|resume)( PID| 4242)?");
  private static final String POLICY =
      "capacity: {dispatch: 930 KB/s}\npolicies: [{when: {destination: alerts}, importance: 9}]";
  private static final Path LOG = Path.of("src/test/resources/sluice/it/released/broker.hlog");

  @TempDir static Path shared;
  private static Broker broker;

  @BeforeAll
  static void startBroker() throws Exception {
    assumeTrue(File.separatorChar == '/', "the commands are written for a POSIX shell");
    broker = Matrix.broker().withPolicy(POLICY).start();
    try (Clients clients = new Clients()) { // So that 'init' has a destination to list.
      MessageConsumer consumer = clients.consumer(broker.url(), null, "queue://alerts");
      Session session = clients.session(broker.url(), null);
      session.createProducer(session.createQueue("alerts")).send(session.createMessage());
      assertThat(consumer.receive(30_000)).isNotNull();
    }
  }

  @AfterAll
  static void stopBroker() throws IOException {
    if (broker != null) {
      broker.close();
    }
  }

  /** Those that end Sluice's work in the broker come last. */
  static List<String> commands() throws IOException {
    List<String> commands = new ArrayList<>();
    List<Path> pages = new ArrayList<>(List.of(Path.of("../README.md")));
    try (Stream<Path> files = Files.walk(Path.of("../docs"))) {
      files.filter(file -> file.toString().endsWith(".md")).sorted().forEach(pages::add);
    }
    for (Path page : pages) {
      COMMAND
          .matcher(Files.readString(page))
          .results()
          .forEach(found -> commands.add(found.group(1)));
    }
    return commands.stream()
        .distinct()
        .sorted(Comparator.comparing(command -> command.contains("detach")))
        .toList();
  }

  @ParameterizedTest
  @MethodSource("commands")
  void aCommandSucceeds(String command) throws Exception {
    Path folder = Files.createTempDirectory(shared, "command");
    if (!command.contains("--write")) {
      Files.writeString(folder.resolve("qos.yaml"), POLICY);
    }
    for (String logs : List.of("sluice-reports", "last-week")) {
      Files.copy(LOG, Files.createDirectory(folder.resolve(logs)).resolve("broker.hlog"));
    }
    // Other tests' JVMs run too, so each command is told the process. None watches for long.
    String script =
        ON_A_JVM
            .matcher(command)
            .replaceFirst("jar $1 " + broker.jvm().pid())
            .replaceFirst("jar (doctor|init) ", "$0--for 3s ");

    try (Jvm shell = Shell.start(folder, script, Map.of())) {
      assertThat(shell.awaitExit()).as(() -> String.join("\n", shell.output())).isZero();
    }
  }
}
