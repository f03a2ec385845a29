package sluice.it.operating;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.it.support.Traffic.send;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;
import sluice.testbed.Reports;

/** What the running agent makes of variables, of another jar, and of settings that do nothing. */
@Tag(Matrix.SLOW)
class RunningAgentIT extends BrokerTest {
  @Test
  void attachUsesTheVariablesOfTheTarget() throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .withLauncher("env", "SLUICE_TEST_QUEUE=held")
                .withFlag("-Dtest.rate=1/h"));
    String[] attach = {"attach", broker.jvm().pid(), broker.policyFile().toString()};
    Files.writeString(broker.policyFile(), "mode: ${SLUICE_TEST_MODE}");
    assertThatThrownBy(() -> Reports.text(attach))
        .hasMessageContainingAll("qos.yaml:1", "SLUICE_TEST_MODE is set neither");

    Files.writeString(
        broker.policyFile(),
        "policies: [{when: {queue: ${SLUICE_TEST_QUEUE}}, limit: {rate: ${test.rate}}}]");
    assertThat(Reports.text(attach)).contains(": attached; ").doesNotContain("that JVM runs");

    Inbox held = Inbox.of(clients.session(broker.nativeUrl(), null), "queue://held");
    Inbox free = Inbox.of(clients.session(broker.nativeUrl(), null), "queue://free");
    send(clients.session(broker.nativeUrl(), null), "queue://held,queue://free", 20);
    free.awaitAll(20);
    held.awaitAll(1);
  }

  @Test
  void attachingOverAnotherJarSaysWhichOneRuns(@TempDir Path folder) throws Exception {
    Path other = Files.copy(Jvm.agentJar(), folder.resolve("sluice-agent.jar"));
    try (FileSystem entries = FileSystems.newFileSystem(other)) {
      Files.writeString(entries.getPath("another-build"), "1");
    }
    Broker broker = Matrix.broker();
    Files.writeString(broker.policyFile(), "policies: []");
    start(broker.withFlag("-javaagent:" + other + "=" + broker.policyFile()));
    JsonNode status = Reports.json("status", broker.jvm().pid());

    assertThat(Reports.text("attach", broker.jvm().pid(), broker.policyFile().toString()))
        .contains(
            ": already attached; ",
            "that JVM runs Sluice "
                + status.path("release").asText()
                + " (build "
                + status.path("build").asText()
                + ")",
            "only a restart");
  }

  @Test
  void settingsThatDoNothingAreNamedAndAMendedErrorIsForgotten() throws Exception {
    String policy =
        """
        policies:
          - {name: workers, when: {queue: jobs}, limit: {concurrent: 2}, fair: {by: tenant}}
          - {name: misspelt, when: {queue: jbos}, importance: high}
        """;
    Broker broker = start(Matrix.broker().withPolicy(policy));
    Inbox jobs = Inbox.of(clients.session(broker.nativeUrl(), null), "queue://jobs");
    send(clients.session(broker.nativeUrl(), null), "queue://jobs", 5);
    jobs.awaitAll(5);
    Files.writeString(broker.policyFile(), "mode: of");
    broker.jvm().awaitLine("keeping the last good policy", 0);
    broker.reload(policy);

    String[] findings = {
      "'concurrent' in 'workers'", "the property 'tenant'", "the nearest name in use is 'jobs'"
    };
    assertThat(Reports.text("status", broker.jvm().pid(), "--strict"))
        .contains(findings)
        .doesNotContain("last error");
    for (String finding : findings) {
      broker.jvm().awaitLine(finding, 0);
    }
  }
}
