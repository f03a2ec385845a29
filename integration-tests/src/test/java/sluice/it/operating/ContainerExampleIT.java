package sluice.it.operating;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static sluice.it.support.Traffic.send;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;
import sluice.testbed.Reports;

/**
 * Stages the manual's example for containers without a container engine. Volumes, commands,
 * variables and the policy come from its manifest, with each mount path moved under one folder.
 */
@Tag(Matrix.ONCE)
@Tag(Matrix.SLOW)
class ContainerExampleIT extends BrokerTest {
  private static final Path EXAMPLE = Path.of("../docs/containers");

  private final Map<String, JsonNode> objects = new HashMap<>();
  private JsonNode pod;

  @TempDir Path root;

  @BeforeAll
  void readManifest() throws IOException {
    for (Object each :
        new Load(LoadSettings.builder().build())
            .loadAllFromString(Files.readString(EXAMPLE.resolve("broker.yaml")))) {
      JsonNode object = new ObjectMapper().valueToTree(each);
      objects.put(object.path("kind").asText(), object);
    }
    pod = objects.get("StatefulSet").at("/spec/template/spec");
  }

  @Test
  void theBrokerIsGovernedOnAReadOnlyFileSystemAndFollowsItsConfigMap() throws Exception {
    assumeTrue(
        succeeds("unshare", "-rm", "mount", "-o", "remount,bind,ro", "/"), "needs user namespaces");
    JsonNode container = pod.at("/containers/0");
    int port = Broker.freePort();
    String policy =
        objects
            .get("ConfigMap")
            .at("/data/qos.yaml")
            .asText()
            .replace(container.at("/ports/1/containerPort").asText(), String.valueOf(port));
    Path configMap = mountOf(container, "policy");
    publish(configMap, policy);
    Files.createSymbolicLink(configMap.resolve("qos.yaml"), Path.of("..data/qos.yaml"));
    copyTheJar(container);

    Broker broker =
        start(
            new Broker(BrokerKind.CLASSIC_6, Jvm.ownHome(), mountOf(container, "data"))
                .forShortLife()
                .withLauncher(launcherOf(container)));
    assertThat(Files.readAllLines(Path.of("/proc", broker.jvm().pid(), "mountinfo")))
        .anyMatch(mount -> mount.matches("(\\S+ ){4}/ ro.*"))
        .anyMatch(mount -> mount.contains(configMap + " ro"));
    assertThat(Reports.text("status", broker.jvm().pid(), "--strict")).contains(": working");
    await()
        .ignoreExceptions()
        .untilAsserted(
            () -> assertThat(Reports.metrics(port)).containsEntry("sluice_working", 1.0));

    int seen = broker.jvm().output().size();
    publish(configMap, policy + "  - {name: added, when: {queue: held}, limit: {rate: 1/h}}\n");
    broker.jvm().awaitLine("added 'added'", seen);
    Inbox held = Inbox.of(clients.session(broker.url(), null), "queue://held");
    Inbox free = Inbox.of(clients.session(broker.url(), null), "queue://free");
    send(clients.session(broker.url(), null), "queue://held,queue://free", 20);
    free.awaitAll(20);
    held.awaitAll(1);

    publish(configMap, "mode: of");
    await()
        .untilAsserted(
            () -> assertThat(Reports.metrics(port)).containsEntry("sluice_policy_rejected", 1.0));
  }

  @Test
  void prometheusFindsThePortAndItsAlertsFire() throws Exception {
    assumeTrue(succeeds("promtool", "--version"), "needs promtool on the PATH");
    Path configuration = EXAMPLE.resolve("prometheus.yaml");

    assertThat(Files.readString(configuration))
        .contains("regex: " + pod.at("/containers/0/ports/1/name").asText());
    // Some builds of promtool, such as Debian's, do not know the discovery of pods.
    Path withoutDiscovery =
        Files.writeString(
            root.resolve("prometheus.yaml"),
            Files.readString(configuration)
                .replaceAll("kubernetes_sd_configs:\\s+- role: pod", "static_configs: []")
                .replaceAll(
                    "- (\\S*alerts.yaml)",
                    "- " + Matcher.quoteReplacement(EXAMPLE.toRealPath() + "/") + "$1"));
    assertThat(succeeds("promtool", "check", "config", withoutDiscovery.toString())).isTrue();
    assertThat(
            succeeds(
                "promtool",
                "test",
                "rules",
                "src/test/resources/sluice/it/operating/alerts-test.yaml"))
        .isTrue();
  }

  /** Builds the image of the Dockerfile, and runs the init container's command in it. */
  private void copyTheJar(JsonNode container) throws Exception {
    String inImage =
        Files.readString(EXAMPLE.resolve("Dockerfile"))
            .replaceAll("(?s).*COPY sluice-agent.jar (\\S+).*", "$1");
    Files.createDirectories(staged(inImage).getParent());
    Files.copy(Jvm.agentJar(), staged(inImage));
    JsonNode init = pod.at("/initContainers/0");
    assertThat(mountOf(init, "sluice")).isEqualTo(mountOf(container, "sluice"));

    List<String> command = new ArrayList<>();
    init.path("command").forEach(word -> command.add(withStagedPaths(word.asText())));
    assertThat(succeeds(command.toArray(String[]::new))).isTrue();
  }

  /** A command that sets up the container's mounts and variables, and then becomes the JVM. */
  private String[] launcherOf(JsonNode container) throws IOException {
    assertThat(container.at("/securityContext/readOnlyRootFilesystem").asBoolean()).isTrue();
    List<String> script = new ArrayList<>(List.of("set -e"));
    for (JsonNode mount : container.path("volumeMounts")) {
      // The JVM always uses the real /tmp for the Attach API.
      Path folder =
          mount.path("mountPath").asText().equals("/tmp")
              ? Path.of("/tmp")
              : mountOf(container, mount.path("name").asText());
      script.add("mount --rbind '" + folder + "' '" + folder + "'");
      if (mount.path("readOnly").asBoolean()) {
        script.add("mount -o remount,bind,ro '" + folder + "'");
      }
    }
    script.add("mount -o remount,bind,ro /");
    script.add("exec \"$@\"");

    List<String> command =
        new ArrayList<>(
            List.of("unshare", "-rm", "sh", "-c", String.join("\n", script), "sh", "env"));
    Map<String, String> fields =
        Map.of("metadata.name", "broker-0", "status.podIP", Broker.LOOPBACK);
    Map<String, String> variables = new LinkedHashMap<>();
    for (JsonNode variable : container.path("env")) {
      String value =
          variable.has("value")
              ? withStagedPaths(variable.path("value").asText())
              : fields.get(variable.at("/valueFrom/fieldRef/fieldPath").asText());
      for (Map.Entry<String, String> earlier : variables.entrySet()) {
        value = value.replace("$(" + earlier.getKey() + ")", earlier.getValue());
      }
      variables.put(variable.path("name").asText(), value);
    }
    variables.forEach((name, value) -> command.add(name + "=" + value));
    return command.toArray(String[]::new);
  }

  /** Updates the volume of a ConfigMap as the kubelet does, by swapping a link to a new folder. */
  private static void publish(Path volume, String policy) throws IOException {
    Path version = Files.createTempDirectory(volume, "..version");
    Files.writeString(version.resolve("qos.yaml"), policy);
    Files.move(
        Files.createSymbolicLink(volume.resolve("..data_tmp"), version.getFileName()),
        volume.resolve("..data"),
        StandardCopyOption.ATOMIC_MOVE);
  }

  private Path mountOf(JsonNode container, String volume) throws IOException {
    for (JsonNode mount : container.path("volumeMounts")) {
      if (mount.path("name").asText().equals(volume)) {
        assertThat(mount.has("subPath")).as("such a mount is never updated").isFalse();
        return Files.createDirectories(staged(mount.path("mountPath").asText()));
      }
    }
    throw new AssertionError("no mount of " + volume);
  }

  private Path staged(String path) {
    return root.resolve(path.substring(1));
  }

  private String withStagedPaths(String text) {
    return text.replaceAll("(^|[:=])/", "$1" + Matcher.quoteReplacement(root + "/"));
  }

  private static boolean succeeds(String... command) throws InterruptedException {
    try (Jvm process = new Jvm(new ProcessBuilder(command))) {
      int status = process.awaitExit();
      if (status != 0) {
        process.output().forEach(System.out::println);
      }
      return status == 0;
    } catch (IOException absent) {
      return false;
    }
  }
}
