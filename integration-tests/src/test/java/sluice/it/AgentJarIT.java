package sluice.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.send;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;

/** The jar itself: what it holds, how it starts, and what it says. */
@Tag(Matrix.ONCE)
class AgentJarIT extends BrokerTest {
  @Test
  void theHostsClassPathGetsOnlyTheBootstrapAndAllIsJava8() throws IOException {
    try (JarFile jar = new JarFile(Jvm.agentJar().toFile())) {
      List<JarEntry> classes =
          jar.stream().filter(entry -> entry.getName().endsWith(".class")).toList();
      assertThat(classes.stream().map(JarEntry::getName))
          .allMatch(
              name -> name.startsWith("isolated/") || name.startsWith("sluice/agent/bootstrap/"))
          .noneMatch(name -> name.startsWith("isolated/org/apache/"));
      for (JarEntry entry : classes) {
        assertThat(jar.getInputStream(entry).readNBytes(8)[7])
            .as(entry.getName())
            .isLessThanOrEqualTo((byte) 52);
      }
    }
  }

  @Test
  void aRenamedJarWorksAndASecondFlagIsIgnored(@TempDir Path folder) throws Exception {
    Path renamed = Files.copy(Jvm.agentJar(), folder.resolve("qos agent.jar"));
    Path policy =
        Files.writeString(folder.resolve("first.yaml"), "policies: [{limit: {rate: 500/s}}]");
    Broker broker =
        start(
            Matrix.broker()
                .withFlag("-javaagent:" + renamed + "=" + policy)
                .withPolicy("policies: [{limit: {rate: 1/h}}]"));
    Files.delete(renamed);
    Inbox inbox = Inbox.of(clients.session(broker.url(), null), "queue://q");
    send(clients.session(broker.url(), null), "queue://q", 100);

    inbox.awaitAll(100);
    assertThat(broker.sluiceLines())
        .satisfiesExactly(
            line -> assertThat(line).contains("second"),
            line -> assertThat(line).contains("first.yaml loaded"));
  }

  @Test
  void onErrorExitStopsABrokerWhoseFileIsBroken() throws Exception {
    Broker broker = own(Matrix.broker());
    Jvm jvm = broker.withAgent("policy=" + broker.policyFile() + ",on-error=exit").launch();

    assertThat(jvm.awaitExit()).isEqualTo(1);
    assertThat(jvm.output())
        .noneMatch(line -> line.contains("host: ready"))
        .anyMatch(line -> line.contains("no such file -- stopping"));
  }

  @Test
  void aJvmWithoutABrokerLoadsNextToNothingAndHearsNothing() throws Exception {
    try (Jvm jvm =
        new Jvm(
            Jvm.ownHome(),
            List.of(
                "-javaagent:" + Jvm.agentJar() + "=policy=absent.yaml,on-error=exit",
                "-verbose:class",
                "-version"))) {
      assertThat(jvm.awaitExit()).isZero();
      assertThat(jvm.output())
          .noneMatch(line -> line.startsWith("[sluice]"))
          .filteredOn(line -> line.contains(" sluice."))
          .hasSize(4);
    }
  }

  @Test
  void aBrokerWhoseHooksDoNotFitIsNamedAndLeftAlone(@TempDir Path patch) throws Exception {
    // The same class with one private method renamed, as a new version might have it.
    String name = "org/apache/activemq/broker/region/TopicSubscription.class";
    byte[] original = getClass().getClassLoader().getResourceAsStream(name).readAllBytes();
    Files.createDirectories(patch.resolve(name).getParent());
    Files.write(
        patch.resolve(name),
        new String(original, ISO_8859_1)
            .replace("dispatchMatched", "dispatchRenamed")
            .getBytes(ISO_8859_1));
    Broker broker =
        start(
            Matrix.broker(BrokerKind.CLASSIC_6, Runtime.version().feature())
                .withClassesFirst(patch)
                .withPolicy("policies: [{limit: {rate: 1/h}}]"));
    Inbox inbox = Inbox.of(clients.session(broker.url(), null), "queue://q");
    send(clients.session(broker.url(), null), "queue://q", 10);

    inbox.awaitAll(10);
    assertThat(broker.sluiceLines())
        .singleElement()
        .asString()
        .contains("ActiveMQ Classic 6", "not supported", "dispatchMatched");
  }

  @Test
  void nothingInItTellsWhenOrWhereItWasBuilt() throws IOException {
    try (FileSystem jar =
            FileSystems.newFileSystem(Jvm.agentJar(), Map.of("enablePosixFileAttributes", true));
        Stream<Path> files = Files.walk(jar.getPath("/"))) {
      Set<List<Object>> stamps = new HashSet<>();
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        stamps.add(List.of(Files.getLastModifiedTime(file), Files.getPosixFilePermissions(file)));
      }
      assertThat(stamps).hasSize(1);
      assertThat(Files.readString(jar.getPath("META-INF/MANIFEST.MF"))).doesNotContain("Built-By");
    }
  }

  @Test
  void tellsItsVersion() throws Exception {
    try (Jvm jvm =
        new Jvm(Jvm.ownHome(), List.of("-jar", Jvm.agentJar().toString(), "--version"))) {
      assertThat(jvm.awaitExit()).isZero();
      assertThat(jvm.output()).containsExactly("Sluice " + System.getProperty("sluice.version"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "check, 'mode: off', 0, OK",
    "check, 'mode: of', 1, 'qos.yaml:1: unknown mode'",
    "explain, 'mode: off', 2, --destination"
  })
  void theCommandLineRunsFromTheJar(
      String command, String policy, int exit, String output, @TempDir Path folder)
      throws Exception {
    Path file = Files.writeString(folder.resolve("qos.yaml"), policy);
    try (Jvm jvm =
        new Jvm(
            Jvm.ownHome(), List.of("-jar", Jvm.agentJar().toString(), command, file.toString()))) {
      assertThat(jvm.awaitExit()).isEqualTo(exit);
      assertThat(String.join("\n", jvm.output())).contains(output);
    }
  }
}
