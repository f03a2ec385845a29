package sluice.agent.telemetry.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.HistogramLogReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.agent.telemetry.Intervals;
import sluice.agent.telemetry.run.Run;
import sluice.agent.telemetry.sample.HistogramTag;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.TimerKind;

class LogFileSetTest {
  private static final String HOSTILE = "a,b c=d\n\"Tag=\" #é\r%20";

  @TempDir Path folder;

  @Test
  void theStandardReaderGetsEachHistogramAtItsTime() throws IOException {
    Intervals.log(folder, Intervals.of(0, "", HOSTILE, 5, 10), Intervals.of(1, "", HOSTILE, 7, 20));

    try (HistogramLogReader reader = new HistogramLogReader(onlyLog().toFile())) {
      assertThat(((Histogram) reader.nextIntervalHistogram()).getTotalCount()).isEqualTo(5);
      Histogram second = (Histogram) reader.nextIntervalHistogram();
      assertThat(second.getTag()).startsWith("broker.waiting.a%2Cb");
      assertThat(second.getStartTimeStamp()).isEqualTo(Intervals.START_MILLIS + 1000);
      assertThat(second.getMaxValue()).isCloseTo(20_000_000, withinPercentage(1));
      assertThat(reader.nextIntervalHistogram()).isNull();
    }
    assertThat(read().totals.one(RowKind.POLICY).name()).isEqualTo(HOSTILE);
  }

  @Test
  void theCapHoldsAndSparesOtherFiles() throws IOException {
    Intervals.log(folder, Intervals.of(0, "other", "p", 1, 1));
    Path other = onlyLog();
    Path notes = Files.writeString(folder.resolve("notes.txt"), "mine");
    try (LogFolder logs = new LogFolder(folder)) {
      for (int second = 1; second <= 300; second++) {
        logs.append(Intervals.of(second, "", "p", 1, 1), 20_000);
        assertThat(
                Intervals.logsIn(folder).stream().mapToLong(log -> log.toFile().length()).sum()
                    - Files.size(other)
                    - Files.size(notes))
            .isLessThanOrEqualTo(20_000);
      }
    }

    Run run = read();
    assertThat(run.totals.endMillis).isEqualTo(Intervals.START_MILLIS + 301_000);
    assertThat(run.totals.one(RowKind.POLICY).count(CounterKind.DELIVERED)).isBetween(40L, 100L);
    assertThat(run.totals.unmatched())
        .as("every file names the policies")
        .map(Row::name)
        .containsExactly("idle");
  }

  @Test
  void aNameCannotLeaveTheFolder() throws IOException {
    Intervals.log(folder, Intervals.of(0, "../x\n/y", "p", 1, 1));
    assertThat(onlyLog().getFileName().toString()).startsWith("broker-___x__y-2023");
  }

  @Test
  void aLogThatWasDeletedIsBegunAgain() throws IOException {
    try (LogFolder logs = new LogFolder(folder)) {
      logs.append(Intervals.of(0, "", "p", 1, 1), 1_000_000);
      Files.delete(onlyLog());
      logs.append(Intervals.of(1, "", "p", 2, 1), 1_000_000);
    }
    assertThat(read().totals.one(RowKind.POLICY).count(CounterKind.DELIVERED)).isEqualTo(2);
  }

  @Test
  void aLogCutAnywhereGivesAllItsWholeIntervals() throws IOException {
    Intervals.log(folder, Intervals.of(0, "", "p", 100, 10), Intervals.of(1, "", "p", 23, 10));
    String whole = Files.readString(onlyLog());

    for (int length = whole.lastIndexOf("#sluice interval"); length < whole.length(); length++) {
      Files.writeString(onlyLog(), whole.substring(0, length));
      Run run = read();
      assertThat(run.totals.histograms.get(run.totals.histograms.firstKey()).getTotalCount())
          .isEqualTo(100);
      assertThat(run.totals.one(RowKind.POLICY).count(CounterKind.DELIVERED)).isIn(100L, 123L);
      assertThat(run.warnings).hasSize(whole.charAt(length - 1) == '\n' ? 0 : 1);
    }
  }

  @Test
  void aDamagedLineIsNamedAndCostsOnlyItself() throws IOException {
    Intervals.log(folder, Intervals.of(0, "", "p", 100, 10), Intervals.of(1, "", "p", 23, 10));
    Files.writeString(
        onlyLog(), Files.readString(onlyLog()).replace("delivered=100", "delivered=1x0"));

    assertThat(read().warnings)
        .singleElement()
        .asString()
        .startsWith(onlyLog() + ":11: a damaged line");
    assertThat(read().totals.one(RowKind.POLICY).count(CounterKind.DELIVERED)).isEqualTo(23);
  }

  @Test
  void aLaterFormatIsRefused() throws IOException {
    Files.writeString(folder.resolve("a.hlog"), "#sluice log version=2\n");
    assertThatThrownBy(this::read)
        .hasMessageContaining("a.hlog:1: log format 2 needs a later Sluice");
  }

  /** The file stays as it is: every later release must read it. */
  @Test
  void aLogOfFormatOneOpensWhole() throws Exception {
    Run run = Run.read(List.of(Path.of(getClass().getResource("format-1.hlog").toURI())));

    assertThat(run.warnings).isEmpty();
    assertThat(run.totals.rows)
        .map(row -> row.kind)
        .contains(
            RowKind.JVM,
            RowKind.PROVIDER,
            RowKind.DECLARED,
            RowKind.PIPE,
            RowKind.POLICY,
            RowKind.CLASS,
            RowKind.DESTINATION,
            RowKind.MARK);
    Row bulk = run.totals.one(RowKind.POLICY);
    assertThat(
            List.of(
                bulk.count(CounterKind.DELIVERED),
                bulk.count(CounterKind.DROPPED),
                bulk.number("waiting")))
        .containsExactly(30L, 4L, 9L);
    assertThat(
            run.totals
                .histograms
                .get(new HistogramTag("broker", "bulk, été", TimerKind.WAITING))
                .getValueAtPercentile(99))
        .isCloseTo(250_000_000, withinPercentage(1));
  }

  private Run read() throws IOException {
    return Run.read(List.of(folder));
  }

  private Path onlyLog() throws IOException {
    assertThat(Intervals.logsIn(folder)).hasSize(1);
    return Intervals.logsIn(folder).get(0);
  }
}
