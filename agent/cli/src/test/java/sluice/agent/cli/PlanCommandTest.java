package sluice.agent.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.yaml.snakeyaml.Yaml;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.telemetry.sample.SampleWriter;
import sluice.enforcement.metrics.CounterKind;

class PlanCommandTest {
  private static final String THIN = "capacity: {dispatch: 100 KB/s}\n";
  private static final String KILOBYTE = ", size: 1 KB, headers: 0 B";

  @TempDir Path folder;
  private StringWriter out;
  private StringWriter err;

  private int run(String... words) {
    out = new StringWriter();
    err = new StringWriter();
    return Main.commandLine()
        .setOut(new PrintWriter(out, true))
        .setErr(new PrintWriter(err, true))
        .execute(Stream.concat(Stream.of("plan"), Stream.of(words)).toArray(String[]::new));
  }

  private String file(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text).toString();
  }

  /** Words that are no option are classes. */
  private void plan(String policy, String... words) throws IOException {
    Stream<String> rest =
        Stream.of(words).map(word -> word.startsWith("--") ? word : "--class=" + word);
    String[] all =
        Stream.concat(
                Stream.of(file("qos.yaml", policy), "--json", "--sweep=1", "--no-search"), rest)
            .toArray(String[]::new);
    assertThat(run(all)).as(err::toString).isZero();
  }

  private double figure(String name, String key) {
    Map<String, List<Map<String, Object>>> result = new Yaml().load(out.toString());
    return result.get("outcomes").stream()
        .filter(outcome -> outcome.get("name").equals(name))
        .map(outcome -> ((Number) outcome.get(key)).doubleValue())
        .findFirst()
        .orElseThrow();
  }

  @ParameterizedTest
  @CsvSource({"lock-based, 32.6, 0.261, 0.456", "Active Object, 22.7, 0.146, 0.052"})
  void theDesignsGiveThePublishedTable(String design, double millis, double buffer, double queue) {
    assertThat(run("designs", "--rates=15", "--json")).isZero();
    assertThat(figure(design, "throughput")).isCloseTo(30, withinPercentage(0.1));
    assertThat(figure(design, "mean-delay")).isCloseTo(millis, withinPercentage(3));
    assertThat(figure(design, "producer-queue")).isCloseTo(buffer, withinPercentage(3));
    assertThat(figure(design, "queue")).isCloseTo(queue, withinPercentage(3));
  }

  @Test
  void underOverloadALockHalvesTheThroughput() {
    assertThat(run("designs", "--rates=200", "--json")).isZero();
    assertThat(figure("lock-based", "throughput")).isCloseTo(60, withinPercentage(3));
    assertThat(figure("Active Object", "throughput")).isCloseTo(120, withinPercentage(3));
    assertThat(figure("Active Object", "loss")).isCloseTo(0.7, within(0.01));
  }

  @Test
  void aWorkerWithRandomArrivalsWaitsAsInTheMd1Queue() throws IOException {
    plan("mode: off", "queue: jobs, rate: 70/s, work: 10 ms" + KILOBYTE, "--duration=30min");
    double millis = 0.7 * 10 / (2 * (1 - 0.7)) + 0.1;
    assertThat(figure("jobs", "mean-delay")).isCloseTo(millis, withinPercentage(5));
    assertThat(figure("jobs", "queue")).isCloseTo(0.07 * millis, withinPercentage(5));
    assertThat(figure("jobs", "growth")).isZero();
  }

  @Test
  void backloggedClassesShareByWeightAndGrowByTheRest() throws IOException {
    plan(
        THIN
            + """
            scheduling: {weights: {high: 3, low: 1}}
            policies: [{when: {topic: a}, importance: high}, {when: {topic: b}, importance: low}]
            """,
        "topic: a, rate: 50/s, consumers: 5, arrivals: steady" + KILOBYTE,
        "topic: b, rate: 100/s, arrivals: steady" + KILOBYTE);
    assertThat(figure("a", "share")).isCloseTo(0.75, within(0.01));
    assertThat(figure("a", "growth")).isCloseTo(35, within(1.0));
    assertThat(figure("b", "throughput")).isCloseTo(25, within(1.0));
    assertThat(figure("b", "loss")).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "max-delay: 500 ms | 450 | 600",
        "max-backlog: 80 | 180 | 300",
        "replace: {by: car} | 0 | 400"
      })
  void aDropRuleLosesTheExcessAndBoundsTheDelay(String rule, double least, double most)
      throws IOException {
    plan(
        THIN + "policies: [{when: {topic: gps}, " + rule + "}]",
        "topic: gps, rate: 400/s, keys: {car: 10}" + KILOBYTE);
    assertThat(figure("gps", "loss")).isCloseTo(0.75, within(0.02));
    assertThat(figure("gps", "p99")).isBetween(least, most);
    assertThat(figure("gps", "growth")).isZero();
  }

  @ParameterizedTest
  @CsvSource({"enforce, 0, 50", "observe, 0, 50", "off, 10000, 60000"})
  void urgentJobsOvertakeInOneQueue(String mode, double least, double most) throws IOException {
    plan(
        "mode: " + mode + "\npolicies: [{when: {selector: urgent}, importance: high}]",
        "queue: jobs, rate: 200/s, work: 10 ms" + KILOBYTE,
        "name: urgent, queue: jobs, rate: 2/s, work: 10 ms, properties: {urgent: true}" + KILOBYTE);
    assertThat(figure("urgent", "p99")).isBetween(least, most);
  }

  @Test
  void aLinkHoldsBackOnlyItsOwnConsumers() throws IOException {
    plan(
        "links: {branch: {when: {remote: 192.0.2.0/24}, dispatch: 10 KB/s}}",
        "name: far, topic: t, rate: 20/s, remote: 192.0.2.7" + KILOBYTE,
        "name: near, topic: t, rate: 20/s, arrivals: steady" + KILOBYTE);
    assertThat(figure("far", "throughput")).isCloseTo(10, within(0.1));
    assertThat(figure("near", "p99")).isLessThan(1);
  }

  @Test
  void aLimitOnPublishingHoldsTheProducer() throws IOException {
    plan(
        "policies: [{when: {operation: publish, user: etl}, limit: {rate: 10/s}}]",
        "queue: q, rate: 50/s, producer: etl" + KILOBYTE);
    assertThat(figure("q", "throughput")).isCloseTo(10, within(0.2));
  }

  @Test
  void aConditionOnTheLoadComesByItselfAndAnotherWhenNamed() throws IOException {
    String policy =
        THIN
            + """
            conditions: {full: {metric: utilization, above: 90%}, hot: {metric: cpu, above: 1%}}
            policies:
            - {when: {topic: t, condition: full}, max-delay: 1 s}
            - {when: {topic: u, condition: hot}, limit: {rate: 1/s}}
            """;
    plan(policy, "topic: t, rate: 200/s" + KILOBYTE);
    assertThat(figure("t", "loss")).isCloseTo(0.5, within(0.05));
    assertThat(out.toString()).contains("unless --condition names them: 'hot'");
    plan(policy, "topic: u, rate: 20/s" + KILOBYTE, "--condition=hot");
    assertThat(figure("u", "throughput")).isCloseTo(1, within(0.1));
  }

  @Test
  void anAutomaticRateIsFoundOnTheGivenLine() throws IOException {
    plan(
        "capacity: {dispatch: auto}\npolicies: [{when: {topic: alerts}, importance: critical}]",
        "topic: alerts, rate: 5/s" + KILOBYTE,
        "topic: bulk, rate: 200/s, size: 4 KB, consumers: 5",
        "--line=1MB/s");
    assertThat(figure("alerts", "p99")).isLessThan(100);
    assertThat(figure("bulk", "bandwidth")).isGreaterThan(850_000);
  }

  @Test
  void logsGiveALoadThatCanBePrintedAndReadAgain() throws IOException {
    String name = "odd\": {name} # \u00e9";
    Sample second = new Sample(0, 1000, 1000);
    second
        .add(RowKind.DESTINATION)
        .put("side", "broker")
        .put("name", name)
        .put("type", "topic")
        .put(CounterKind.SENT, 40)
        .put(CounterKind.DELIVERED, 200)
        .put(CounterKind.DELIVERED_BYTES, 400_000);
    String report = "--report=" + file("one.hlog", SampleWriter.of(second));
    plan(THIN, report);
    assertThat(figure(name, "throughput")).isCloseTo(10, within(0.2));
    double delay = figure(name, "p99");
    assertThat(run(report, "--print-load")).isZero();
    assertThat(out.toString()).contains("rate: 40/s, size: 2000 B, headers: 0 B, consumers: 5");
    plan(THIN, "--load=" + file("load.yaml", out.toString()));
    assertThat(figure(name, "p99")).isEqualTo(delay);
  }

  @ParameterizedTest
  @CsvSource({"101.5, steady, 1.5", "97, random, 0"})
  void aSlightOverloadGrowsAndANearOneDoesNot(double rate, String arrivals, double growth)
      throws IOException {
    plan(
        "mode: off",
        "queue: jobs, work: 10 ms, rate: " + rate + "/s, arrivals: " + arrivals + KILOBYTE,
        "--duration=5min");
    assertThat(figure("jobs", "growth")).isCloseTo(growth, within(0.05));
  }

  @Test
  void aQueueThatIsOnlyLongByChanceDoesNotGrow() throws IOException {
    plan(
        "mode: off",
        IntStream.range(0, 60)
            .mapToObj(i -> "queue: q" + i + ", rate: 8/s, work: 100 ms" + KILOBYTE)
            .toArray(String[]::new));

    assertThat(out.toString()).contains("'q59': no trouble").doesNotContain("queue grows");
  }

  @Test
  void aClassTooRareForTheRunIsNamed() throws IOException {
    plan(THIN, "topic: nightly, rate: 10/h, size: 500 MB", "topic: small, rate: 5/s" + KILOBYTE);
    assertThat(out.toString()).contains("raise --duration: 'nightly'.");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        // The link carries 100 of these messages a second.
        "800/s | 1 | \"\" | 'q': its queue starts to grow at about 0.13x the load.",
        "20/s | 1 | \"\" | 'q': its queue starts to grow at about 5.2x the load.",
        "200/s | 1 | max-delay: 200 ms | 'q': it starts to lose messages at about 0.5",
        "30/min | 1 | \"\" | 'q': no trouble up to 100x the load, the highest tried.",
        "2000/s | 0.1 | pause: true | 'q': its queue grows even at 0.001x the load, the lowest tried."
      })
  void opensWithTheLoadAtWhichTroubleStarts(String rate, String sweep, String rule, String sentence)
      throws IOException {
    String policy = rule.isEmpty() ? THIN : THIN + "policies: [{when: {queue: q}, " + rule + "}]";
    assertThat(
            run(
                file("qos.yaml", policy),
                "--sweep=" + sweep,
                "--duration=10s",
                "--class=queue: q, arrivals: steady, rate: " + rate + KILOBYTE))
        .isZero();

    assertThat(out.toString()).startsWith(sentence);
  }

  @Test
  void theJsonHasTheOnsetsEarliestFirstAndTheInputs() throws IOException {
    plan(
        THIN,
        "topic: calm, rate: 1/min" + KILOBYTE,
        "queue: jobs, rate: 20/s, work: 100 ms" + KILOBYTE);

    Map<String, List<Map<String, Object>>> result = new Yaml().load(out.toString());
    assertThat(result.get("onsets"))
        .map(onset -> onset.get("name") + " " + onset.get("trouble") + " " + onset.get("load"))
        .containsExactly("jobs growth 1", "calm null null");
    assertThat(out.toString()).contains("\"class calm\": \"1/min at random to topic 'calm'");
  }

  @Test
  void optionsBeforeDesignsAreRefused() {
    assertThat(run("--json", "designs")).isEqualTo(2);
    assertThat(err.toString()).contains("its options come after it");
  }

  @Test
  void sweepsByDefault() throws IOException {
    assertThat(
            run(
                file("qos.yaml", THIN),
                "--class",
                "queue: q, rate: 80/s, arrivals: steady" + KILOBYTE))
        .isZero();
    assertThat(out.toString())
        .containsPattern("0.25x +q +20/s +20/s +20 KB/s")
        .containsPattern("2x +q +160/s +100/s .* 60/s +0%")
        .contains("Where a queue grows");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{topic: a, rate: 5, size: 1 KB} | load.yaml:3: rate '5': a rate is messages per time",
        "{topic: a, rate: 5/s} | load.yaml:3: 'classes' needs 'size'",
        "{rate: 5/s, size: 1 KB} | load.yaml:3: a class needs a 'topic' or a 'queue'",
        "{topic: t, rate: 5/s, size: 1 KB} | load.yaml:3: two classes are called 't'",
        "{topic: a, rate: 5/s, size: 1 KB, consumer: 2} | load.yaml:3: unknown key 'consumer'",
        "{topic: a, rate: 5/s, size: 1 KB, consumers: 1001} | from 1 to 1000",
        "{topic: a, rate: 5/s, size: 1 KB, remote: example.org} | write one IP address"
      })
  void aBadLoadIsRefusedWithItsLine(String entry, String message) throws IOException {
    String load = file("load.yaml", "classes:\n- {topic: t, rate: 1/s, size: 1 B}\n- " + entry);
    assertThat(run(file("qos.yaml", THIN), "--load", load)).isEqualTo(1);
    assertThat(err.toString()).contains(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "--sweep=0 | write a factor",
        "--line=nowhere=1MB/s | Unknown link 'nowhere'",
        "--line=fast | --line 'fast'",
        "--condition=night | Unknown condition 'night'",
        "--duration=24h | the most is 1000000",
        "--html=qos.yaml | --html takes the name of a page"
      })
  void wrongUsageIsNamed(String option, String message) throws IOException {
    assertThat(run(file("qos.yaml", THIN), "--class=queue: q, rate: 80/s" + KILOBYTE, option))
        .isEqualTo(2);
    assertThat(err.toString()).contains(message);
  }
}
