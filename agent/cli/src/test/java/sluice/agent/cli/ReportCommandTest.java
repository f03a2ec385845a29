package sluice.agent.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.agent.telemetry.sample.HistogramTag;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.telemetry.sample.SampleWriter;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.LatencyHistogram;
import sluice.enforcement.metrics.TimerKind;

class ReportCommandTest {
  @TempDir Path folder;
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @BeforeEach
  void writeLogs() throws IOException {
    writeLog("east", 98, 10);
    writeLog("west", 2, 2000);
  }

  /** One second of a broker, in which each message of the policy "bulk" waited so long. */
  private void writeLog(String node, long messages, long waitedMillis) throws IOException {
    Sample second = new Sample(0, 1000, 1000);
    second.add(RowKind.JVM).put("name", node);
    second
        .add(RowKind.POLICY)
        .put("side", "broker")
        .put("name", "bulk")
        .put(CounterKind.DELIVERED, 10 * messages);
    second.add(RowKind.DECLARED).put("name", "idle").put("place", "qos.yaml:3");
    Histogram nanos = LatencyHistogram.blank();
    nanos.recordValueWithCount(1_000_000 * waitedMillis, messages);
    second.histograms.put(new HistogramTag("broker", "bulk", TimerKind.WAITING), nanos);
    Path logs = Files.createDirectory(folder.resolve(node));
    Files.writeString(logs.resolve("one.hlog"), SampleWriter.of(second));
  }

  /** Words that are no option are files. */
  private int report(String... words) {
    return Main.commandLine()
        .setOut(new PrintWriter(out, true))
        .setErr(new PrintWriter(err, true))
        .execute(
            Stream.concat(
                    Stream.of("report"),
                    Stream.of(words)
                        .map(
                            word -> word.startsWith("--") ? word : folder.resolve(word).toString()))
                .toArray(String[]::new));
  }

  @Test
  void mergesJvmsAndReadsEachLogOnce() {
    assertThat(report("east", "west", "east/../east")).isZero();
    assertThat(out.toString())
        .contains("2 JVMs", "never matched: 'idle' (qos.yaml:3)")
        .containsPattern("bulk +broker +waiting +100 +10 ms +10 ms +2(.01)? s");
  }

  @Test
  void leadsWithTheWaitInTheBrokerWhereALogHasNoTotal() {
    assertThat(report("east")).isZero();

    assertThat(out.toString().lines().skip(3).findFirst().orElseThrow())
        .matches("bulk +broker +waiting +10 ms +10 ms +- +- +flowing.*");
  }

  @Test
  void comparesTwoRuns() {
    assertThat(report("east", "--compare", "west")).isZero();
    assertThat(out.toString())
        .as("rates come from the counts, since not every message is timed")
        .containsPattern("bulk +broker +0/s +0/s +20/s +980/s")
        .containsPattern("bulk +broker +waiting +2(.01)? s +10 ms");
  }

  @Test
  void namesAPlaceWithoutLogs() throws IOException {
    Files.createDirectory(folder.resolve("empty"));
    assertThat(
            List.of(
                report("empty"), report("absent"), report("east", "--html", "absent/page.html")))
        .containsOnly(1);
    assertThat(err.toString())
        .contains(
            "empty: no *.hlog file here",
            "absent: no such file or folder",
            "page.html: cannot write the page");
  }

  @Test
  void neverWritesOverALogOrAPolicyFile() {
    assertThat(report("east", "--html", "qos.yaml")).isEqualTo(2);
    assertThat(report("east", "--html", "west/a.hlog")).isEqualTo(2);
  }
}
