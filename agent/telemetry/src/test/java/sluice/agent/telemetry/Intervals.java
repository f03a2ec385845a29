package sluice.agent.telemetry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import sluice.agent.telemetry.log.LogFolder;
import sluice.agent.telemetry.sample.HistogramTag;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.LatencyHistogram;
import sluice.enforcement.metrics.TimerKind;

/** Samples for tests: one second each, from a fixed start. */
public final class Intervals {
  public static final long START_MILLIS = 1_700_000_000_000L;

  private Intervals() {}

  /** A broker's second in which the policy delivered messages that each waited so long. */
  public static Sample of(
      int second, String node, String policy, long messages, long waitedMillis) {
    long start = START_MILLIS + 1000L * second;
    Sample sample = new Sample(start, start + 1000, 1000);
    sample.add(RowKind.JVM).put("name", node).put("pid", 7);
    sample.add(RowKind.PROVIDER).put("side", "broker").put("name", "Some Broker");
    sample
        .add(RowKind.DECLARED)
        .put("name", policy)
        .put("mode", "enforce")
        .put("place", "qos.yaml:2");
    sample
        .add(RowKind.DECLARED)
        .put("name", "idle")
        .put("mode", "observe")
        .put("place", "qos.yaml:3");
    sample
        .add(RowKind.POLICY)
        .put("side", "broker")
        .put("name", policy)
        .put(CounterKind.DELIVERED, messages);
    Histogram nanos = LatencyHistogram.blank();
    nanos.recordValueWithCount(MILLISECONDS.toNanos(waitedMillis), messages);
    sample.histograms.put(new HistogramTag("broker", policy, TimerKind.WAITING), nanos);
    return sample;
  }

  public static void log(Path directory, Sample... intervals) throws IOException {
    try (LogFolder folder = new LogFolder(directory)) {
      for (Sample interval : intervals) {
        folder.append(interval, 10_000_000);
      }
    }
  }

  public static List<Path> logsIn(Path directory) throws IOException {
    try (Stream<Path> all = Files.list(directory)) {
      return all.sorted().toList();
    }
  }
}
