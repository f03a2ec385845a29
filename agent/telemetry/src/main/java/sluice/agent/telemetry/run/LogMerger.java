package sluice.agent.telemetry.run;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import sluice.agent.telemetry.log.LogFileSet;
import sluice.agent.telemetry.sample.LogMemoryLimit;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.policy.model.Mode;

/** Merges logs into a {@link Run}. It reads them twice: for their times, and for their figures. */
final class LogMerger {
  private static final int JVM_BYTES = 1000;

  private final String name;
  private final LogFileSet logs;
  private final LongSummaryStatistics times = new LongSummaryStatistics();
  private final LongSummaryStatistics every = new LongSummaryStatistics();
  private final Coverage logged = new Coverage();

  /** The logged times at which the mode was not {@code off}. */
  private final Coverage measured = new Coverage();

  /** The times in each mode that needs a notice. */
  private final Map<String, Coverage> byMode = new TreeMap<>();

  private final Totals totals = new Totals();
  private final LinkUse links = new LinkUse();

  /** By the text of their {@link RowKind#JVM} rows. */
  private final Map<String, LoggedJvm> jvms = new LinkedHashMap<>();

  /** The JVM whose log is being read. */
  private LoggedJvm current = new LoggedJvm();

  private long jvmBytes;

  LogMerger(List<Path> places) throws IOException {
    name = places.stream().map(Path::toString).collect(Collectors.joining(", "));
    logs = new LogFileSet(places);
  }

  Run merge() throws IOException {
    List<String> warnings = new ArrayList<>();
    logs.read(false, this::addTimes, warnings::add);
    if (times.getCount() == 0) {
      throw new IOException(
          warnings.isEmpty()
              ? name + ": the logs hold no interval yet"
              : warnings.get(0).replace("; skipped", ""));
    }
    warnings.clear();
    Timeline timeline = new Timeline(logged, every.getMin());
    logs.read(
        true,
        interval -> {
          // A running JVM may have written more since the first pass.
          if (interval.endMillis <= times.getMax()) {
            addFigures(interval, timeline);
          }
        },
        warnings::add);

    Sample sum = totals.sum(times.getMin(), times.getMax(), every.getMin());
    List<LoggedJvm> last = withoutRestarted();
    Run run =
        new Run(
            name,
            sum,
            sum,
            (double) Math.max(1, measured.millis()) / 1000,
            timeline,
            links,
            last.stream().map(LoggedJvm::latest).collect(Collectors.toList()));
    run.warnings.addAll(warnings);
    run.notices.addAll(Notices.ofLogs(sum, logged, byMode));
    last.stream()
        .map(LoggedJvm::refusal)
        .filter(refusal -> !refusal.isEmpty())
        .distinct()
        .forEach(
            refusal ->
                run.refusals.add("The last edit of the policy file was refused: " + refusal));
    return run;
  }

  private void addTimes(Sample interval) throws IOException {
    times.accept(interval.startMillis);
    times.accept(interval.endMillis);
    every.accept(interval.everyMillis);
    logged.add(interval.startMillis, interval.endMillis);
    LogMemoryLimit.check(logged.heapBytes(), name);
  }

  private void addFigures(Sample interval, Timeline timeline) throws IOException {
    if (!interval.all(RowKind.JVM).isEmpty()) {
      String key = interval.one(RowKind.JVM).toString();
      jvmBytes += jvms.containsKey(key) ? 0 : JVM_BYTES;
      current = jvms.computeIfAbsent(key, unused -> new LoggedJvm());
    }
    jvmBytes -= current.heapBytes();
    current.complete(interval);
    jvmBytes += current.heapBytes();

    String mode = Notices.modeOf(interval);
    if (!Notices.meaningOf(mode).isEmpty()) {
      byMode
          .computeIfAbsent(mode, unused -> new Coverage())
          .add(interval.startMillis, interval.endMillis);
    }
    if (!mode.equals(Mode.OFF.toString())) {
      measured.add(interval.startMillis, interval.endMillis);
    }
    totals.add(interval);
    timeline.add(interval);
    links.add(interval);
    LogMemoryLimit.check(
        totals.heapBytes() + timeline.heapBytes() + links.heapBytes() + jvmBytes, name);
  }

  /** Leaves out each JVM after whose end another with the same name and side began. */
  private List<LoggedJvm> withoutRestarted() {
    Map<List<String>, Long> lastStart = new HashMap<>();
    jvms.values().forEach(jvm -> lastStart.merge(jvm.role(), jvm.firstMillis(), Math::max));
    return jvms.values().stream()
        .filter(
            jvm -> {
              long start = lastStart.getOrDefault(jvm.role(), 0L);
              return jvm.firstMillis() == start || jvm.latest().endMillis > start;
            })
        .collect(Collectors.toList());
  }
}
