package sluice.it.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import jakarta.jms.MessageConsumer;
import jakarta.jms.TextMessage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Reports;
import sluice.testbed.doctor.HealthyTraffic;
import sluice.testbed.doctor.Trouble;
import sluice.testbed.doctor.Workload;

/** {@code doctor} on a broker that runs without Sluice. Its gains are measured in {@code perf}. */
class DoctorIT extends BrokerTest {
  @TempDir Path folder;

  @Test
  void twoCommandsLeadFromASlowQueueToItsCure() throws Exception {
    Broker broker = start(Matrix.broker());
    String pid = broker.jvm().pid();
    Path file = folder.resolve("qos.yaml");
    try (Workload load = new Workload(broker)) {
      Trouble.SMALL_TENANT.stage(load);

      String said = Reports.text("doctor", pid, "--for", "4s", "--write", file.toString());

      assertThat(said)
          .contains(
              "1 trouble found",
              "queue 'requests'",
              "order.customer",
              "'corner-shop'",
              "attach " + pid)
          .doesNotContain(Trouble.SECRET);
      assertThat(file)
          .content()
          .contains("{json: \"order.customer\"}")
          .doesNotContain(Trouble.SECRET);
      assertThat(broker.sluiceLines()).last().asString().endsWith("detached");
      assertThat(Reports.text("attach", pid, file.toString())).contains("loaded (1 policy");
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> Reports.text("status", pid).contains("'corner-shop' in 'requests'"));
      MessageConsumer fresh = clients.consumer(broker.nativeUrl(), "fresh", "queue://requests");
      List<String> first = new ArrayList<>();
      while (first.size() < 4) {
        first.add(((TextMessage) fresh.receive()).getText());
      }
      assertThat(first).anyMatch(body -> body.contains("corner-shop"));
      assertThat(Reports.text("status", pid))
          .containsPattern("take turns in requests.*to the acknowledgement");
    }
  }

  @Test
  @Tag(Matrix.SLOW)
  @Tag(Matrix.ONCE)
  void aPolicyThatIsAttachedWhileItWatchesStaysInForce() throws Exception {
    Broker broker = start(Matrix.broker());
    String pid = broker.jvm().pid();
    Path file = Files.writeString(folder.resolve("qos.yaml"), "policies: []");
    FutureTask<String> doctor = new FutureTask<>(() -> Reports.text("doctor", pid, "--for", "20s"));
    try (Workload load = new Workload(broker)) {
      Trouble.SMALL_TENANT.stage(load);
      new Thread(doctor).start();
      broker.jvm().awaitLine("attached; ", 0);

      Reports.text("attach", pid, file.toString());
      doctor.get();
    }

    assertThat(Reports.text("status", pid)).contains("working", file.toString());
  }

  @Tag(Matrix.SLOW)
  @ParameterizedTest
  @EnumSource
  void itNamesTheTroubleFirstAndWritesAValidFile(Trouble trouble) throws Exception {
    assumeTrue(
        Matrix.isUsualPair() || trouble == Trouble.HOARDED_PREFETCH,
        "the other troubles are staged on the usual pairs");
    Broker broker = start(Matrix.broker());
    Path file = folder.resolve(trouble + ".yaml");
    try (Workload load = new Workload(broker)) {
      trouble.stage(load);

      JsonNode said =
          Reports.json("doctor", broker.jvm().pid(), "--for", "10s", "--write", file.toString());

      assertThat(said.path("troubles").path(0).path("trouble").asText())
          .as(said.toPrettyString())
          .isEqualTo(trouble.key);
      assertThat(said.toString()).doesNotContain(Trouble.SECRET);
      assertThat(Reports.json("check", file.toString()).path("warnings")).isEmpty();
    }
  }

  @Test
  @Tag(Matrix.SLOW)
  void forHealthyTrafficItProposesNothingAndLeavesARunningAgentAlone() throws Exception {
    Broker broker = start(Matrix.broker().withPolicy("policies: []"));
    try (Workload load = new Workload(broker)) {
      for (HealthyTraffic traffic : HealthyTraffic.values()) {
        traffic.stage(load);
      }

      JsonNode said = Reports.json("doctor", broker.jvm().pid(), "--for", "8s");

      assertThat(said.path("troubles")).as(said.toPrettyString()).isEmpty();
      assertThat(said.path("messages").asLong()).isPositive();
      assertThat(broker.sluiceLines())
          .noneMatch(line -> line.contains("attached") || line.contains("detached"));
    }
  }
}
