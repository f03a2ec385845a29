package sluice.it.released;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Reports;

/** The commands, options and metrics that the manual of release 0.1.0 shows still work. */
@Tag(Matrix.ONCE)
@Tag(Matrix.SLOW)
class ReleasedCommandsIT extends BrokerTest {
  private static final String POLICY =
      """
      capacity: {dispatch: 10 MB/s, handlers: auto}
      links: {near: {when: {remote: 127.0.0.0/8}, dispatch: 5 MB/s}}
      conditions: {busy: {metric: backlog, above: 1000}}
      subscribers: {max: 100, control: {target: 1/s}}
      policies:
        - {name: alerts, when: {topic: alerts}, importance: high, target: {p99: 1 s}}
        - {when: {topic: bulk, condition: busy}, importance: low}
      """;

  /** Each with its labels, after {@code sluice_}. The tests of fleets have those of two brokers. */
  private static final String METRICS =
      """
      working policy_rejected policy_loaded_timestamp_seconds faults_total handlers:
      fleet_alarms fleet_ignored_messages_total:
      mode: mode
      condition_holds: condition
      sent_messages_total sent_bytes_total delivered_messages_total delivered_bytes_total: policy side
      dropped_messages_total shaped_messages_total unshaped_messages_total: policy side
      refused_messages_total would_delay_messages_total would_drop_messages_total: policy side
      would_shape_messages_total would_refuse_messages_total: policy side
      waiting_messages jitter_seconds: policy side
      stage_duration_seconds_bucket: policy side stage le
      link_messages_total link_bytes_total: importance link side
      link_rate_bytes_per_second: link
      subscribers subscriber_cap refused_subscribers_total would_refuse_subscribers_total: cap
      forecast_subscribers scale_out: cap
      target_seconds target_boost target_out_of_reach: policy
      """;

  @TempDir Path folder;

  @Test
  void theCommandsOnFilesTakeEveryOption() throws Exception {
    Path policy = Files.writeString(folder.resolve("qos.yaml"), POLICY);
    Path logs = Files.createDirectory(folder.resolve("logs"));
    Files.copy(Released.LOG, logs.resolve(Released.LOG.getFileName()));
    Path page = folder.resolve("page.html");

    assertThat(run("--version")).startsWith("Sluice ");
    assertThat(run("schema")).contains("\"policies\"");
    assertThat(run("check %s --json", policy)).startsWith("{");
    assertThat(
            run(
                "explain %s --operation subscribe --topic alerts --queue own --user bob --group crew"
                    + " --client-id c --session s --remote 127.0.0.1 --port 61616 --bridge b"
                    + " --link near --node n --condition busy --property k=5 --size 1KB"
                    + " --producer p --json",
                policy))
        .contains("importance");
    assertThat(run("explain %s --destination alerts --temporary", policy)).contains("importance");
    assertThat(run("report %1$s --compare %1$s --html %2$s --json", logs, page)).startsWith("{");
    assertThat(page).content().contains("<html");

    Path load = folder.resolve("load.yaml");
    Files.writeString(load, run("plan %s --report %s --print-load", policy, logs));
    assertThat(
            run(
                "plan %s --load %s --class %s --sweep 0.5,1 --line 1MB/s --line near=1MB/s"
                    + " --duration 2s --condition busy --node n --seed 3 --html %s --json",
                policy, load, "topic:\talerts,\trate:\t5/s,\tsize:\t1KB", page))
        .contains("alerts");
    assertThat(
            run(
                "plan designs --rates 10,20 --producers 2 --remote 120 --internal 1000 --buffer 10"
                    + " --queue 100 --list 1"))
        .containsIgnoringCase("lock");
  }

  @Test
  void anAttachedBrokerAnswersEachCommandAndServesEachMetric() throws Exception {
    Broker broker = start(Matrix.broker().withoutAgent());
    int http = Broker.freePort();
    Path policy =
        Files.writeString(
            folder.resolve("qos.yaml"),
            POLICY
                + "report: {http: %d, interval: 1 s}\nfleet: {brokers: {a: '%s'}}\n"
                    .formatted(http, broker.nativeUrl()));
    String pid = broker.jvm().pid();

    run("attach %s %s --name a", pid, policy);
    Session session = clients.session(broker.nativeUrl(), "bob");
    MessageConsumer consumer = session.createConsumer(session.createTopic("alerts"));
    send(session, "topic://alerts", 5, 100, NON_PERSISTENT);
    assertThat(receive(consumer, 5)).isEqualTo(numbers(5));

    await()
        .atMost(30, SECONDS)
        .untilAsserted(() -> assertThat(seriesAt(http)).containsAll(releasedSeries()));
    assertThat(run("status %s --strict --json", pid)).contains("alerts");
    assertThat(run("top %s --count 1 --json", pid)).contains("alerts");
    assertThat(run("init %s", pid)).contains("policies:");
    run("detach %s", pid);
  }

  /** Requires success. Spaces part the arguments, and a tab stands for a space inside one. */
  @SuppressWarnings("AnnotateFormatMethod")
  private static String run(String command, Object... values) throws Exception {
    return Reports.text(
        Stream.of(command.formatted(values).split(" ", -1))
            .map(argument -> argument.replace('\t', ' '))
            .toArray(String[]::new));
  }

  /** Each as its name and the names of its labels, with spaces between. */
  private static List<String> seriesAt(int http) throws Exception {
    return Reports.metrics(http).keySet().stream()
        .map(series -> series.replaceAll("=\"[^\"]*\"", "").replaceAll("[{,}]", " ").trim())
        .distinct()
        .toList();
  }

  private static List<String> releasedSeries() {
    return METRICS
        .lines()
        .map(line -> line.split(":", -1))
        .flatMap(line -> Stream.of(line[0].split(" ", -1)).map(name -> "sluice_" + name + line[1]))
        .toList();
  }
}
