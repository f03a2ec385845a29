package sluice.it.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.HdrHistogram.HistogramLogProcessor;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Jvm;
import sluice.testbed.Reports;

/** The operator's way in, on each broker: observe, get a file, enforce, and keep watching. */
class WatchingIT extends BrokerTest {
  @Test
  @Tag(Matrix.SLOW)
  void observingChangesNothingAndLeadsToAStartingFile() throws Exception {
    int port = Broker.freePort();
    Broker broker =
        start(
            Matrix.broker()
                .withPolicy(
                    """
        mode: observe
        report: {http: %d}
        shapers: {bare: {strip: body}}
        policies:
          - {name: slow, when: {queue: jobs}, limit: {rate: 1/h}, max-backlog: 10}
          - {name: small, when: {topic: pictures}, shape: bare}
          - {name: misspelt, when: {queue: jbos}, importance: high}
        """
                        .formatted(port)));
    Inbox jobs = Inbox.of(clients.session(broker.nativeUrl(), "worker"), "queue://jobs");
    Inbox pictures = Inbox.of(clients.session(broker.nativeUrl(), "viewer"), "topic://pictures");
    Session source = clients.session(broker.nativeUrl(), "source");
    // One by one, so that no real backlog adds to the one that the limit would cause.
    for (int sent = 1; sent <= 30; sent++) {
      Traffic.send(source, "queue://jobs,topic://pictures", 1);
      jobs.awaitAtLeast(sent);
    }
    assertThat(pictures.awaitAtLeast(30)).as("with their bodies").containsOnly(0);

    await()
        .ignoreExceptions()
        .untilAsserted(
            () ->
                assertThat(Reports.metrics(port))
                    .containsEntry(series("delivered", "slow"), 30.0)
                    .containsEntry(series("sent", "slow"), 30.0)
                    .containsEntry(series("dropped", "slow"), 0.0)
                    .containsEntry(series("would_shape", "small"), 30.0)
                    .containsEntry(series("shaped", "small"), 0.0)
                    .containsEntry(series("would_delay", "slow"), 29.0)
                    .hasEntrySatisfying(
                        series("would_drop", "slow"),
                        count -> assertThat(count).isBetween(19.0, 20.0)));
    assertThat(Reports.json("status", broker.jvm().pid()).path("neverMatched"))
        .map(JsonNode::asText)
        .containsExactly("misspelt");

    String file = Reports.text("init", broker.jvm().pid());
    assertThat(file)
        .contains(
            "mode: observe",
            "{destination: \"jobs\"}",
            "{destination: \"pictures\"}",
            "'worker'",
            "#   dispatch: ");
    broker.reload(file);
    assertThat(broker.sluiceLines()).last().asString().contains("reloaded (2 policies");
  }

  @Test
  void topSaysWhyAConsumerWaitsAndTheLogsCountEveryMessage() throws Exception {
    String policy =
        """
        report: {directory: logs, interval: 200 ms}
        policies:
          - {name: held, when: {queue: held}, limit: {rate: %s}}
          - {name: tried, when: {queue: free}, limit: {rate: 1/h}, mode: observe}
          - {name: few, when: {queue: few}, importance: low, max-backlog: 5, on-drop: discard}
        """;
    Broker broker = start(Matrix.broker().withPolicy(policy.formatted("1/h")));
    Session source = clients.session(broker.nativeUrl(), "source");
    Inbox held = Inbox.of(clients.session(broker.nativeUrl(), "worker"), "queue://held");
    Inbox free = Inbox.of(clients.session(broker.nativeUrl(), "other"), "queue://free");
    Traffic.send(source, "queue://held,queue://free,queue://few", 20);
    long sentNanos = System.nanoTime();
    free.awaitAll(20);
    await().until(() -> broker.count("few") == 5);

    assertThat(Reports.text("top", broker.jvm().pid()))
        .containsPattern("worker +consumer +held +19 .* the limit of .* in policy 'held'");
    assertThat(held.numbers()).containsExactly(0);
    assertThat(
            Collections.list(
                (Enumeration<?>) source.createBrowser(source.createQueue("few")).getEnumeration()))
        .hasSize(5);
    double leastWaitMillis = (System.nanoTime() - sentNanos) / 1e6;
    broker.reload(policy.formatted("10000/s"));
    held.awaitAll(20);
    clients.close();
    broker.jvm().awaitExit();

    JsonNode report = Reports.json("report", broker.logs().toString());
    JsonNode ofHeld = Reports.policy(report, "broker", "held");
    assertThat(ofHeld.at("/counts/sent").asInt()).isEqualTo(20);
    assertThat(ofHeld.at("/counts/delivered").asInt()).isEqualTo(20);
    // The peak is 20 if all had arrived before the first was dispatched.
    assertThat(ofHeld.at("/waiting").asInt()).isBetween(19, 20);
    assertThat(ofHeld.at("/stages/waiting/count").asInt()).isEqualTo(20);
    assertThat(ofHeld.at("/stages/waiting/p50").asDouble())
        .as("from arrival, though only the first was refused")
        .isGreaterThan(0.98 * leastWaitMillis);
    assertThat(Reports.policy(report, "broker", "few").at("/counts/dropped").asInt()).isEqualTo(15);
    assertThat(Reports.policy(report, "broker", "few").at("/stages/waiting").isMissingNode())
        .as("browsing ends no wait")
        .isTrue();
    assertThat(Reports.policy(report, "broker", "tried").at("/counts/would-delay").asInt())
        .isEqualTo(19);
    assertThat(report.path("marks").findValuesAsText("type")).containsExactly("reload", "reload");
    assertThat(countByLogProcessor(broker.logs(), "broker.waiting.held")).isEqualTo(20);
  }

  @Test
  @Tag(Matrix.SLOW)
  void clientsAndTemporaryQueuesAddNoSeries() throws Exception {
    int port = Broker.freePort();
    Broker broker =
        start(
            Matrix.broker()
                .withPolicy(
                    "report: {http: "
                        + port
                        + "}\npolicies: [{name: replies, when: {temporary: true}, importance: high}]"));
    Clients.visit(broker.nativeUrl(), "first");
    Set<String> before =
        await()
            .ignoreExceptions()
            .until(() -> Reports.metrics(port).keySet(), names -> !names.isEmpty());
    for (int i = 0; i < 40; i++) {
      Clients.visit(broker.nativeUrl(), "visitor-" + i);
    }

    assertThat(Reports.metrics(port))
        .containsOnlyKeys(before)
        .containsEntry(series("delivered", "replies"), 41.0);
    assertThat(
            Reports.parse(Reports.get(port, "/data.json"))
                .at("/runs/0/destinations")
                .findValuesAsText("name"))
        .containsExactly("(temporary)");
  }

  private static String series(String count, String policy) {
    return "sluice_%s_messages_total{policy=\"%s\",side=\"broker\"}".formatted(count, policy);
  }

  /** By HdrHistogram's own command. */
  private static int countByLogProcessor(Path folder, String tag) throws Exception {
    try (Stream<Path> logs = Files.list(folder);
        Jvm processor =
            new Jvm(
                Jvm.ownHome(),
                List.of(
                    "-cp",
                    System.getProperty("java.class.path"),
                    HistogramLogProcessor.class.getName(),
                    "-i",
                    logs.findFirst().orElseThrow().toString(),
                    "-tag",
                    tag))) {
      return Integer.parseInt(
          processor.awaitLine("Total count", 0).replaceAll(".*= *(\\d+)\\]", "$1"));
    }
  }
}
