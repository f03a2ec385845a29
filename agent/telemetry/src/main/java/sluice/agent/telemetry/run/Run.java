package sluice.agent.telemetry.run;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.stream.Collectors;
import sluice.agent.telemetry.log.LogFileSet;
import sluice.agent.telemetry.sample.LogMemoryLimit;
import sluice.agent.telemetry.sample.Sample;

/** The measurements of one span of time: their totals, and their timeline. */
public final class Run {
  public final String name;
  public final Sample totals;
  public final List<String> warnings;
  final Timeline timeline;

  public Run(String name, Sample totals, Timeline timeline, List<String> warnings) {
    this.name = name;
    this.totals = totals;
    this.timeline = timeline;
    this.warnings = warnings;
  }

  /** Merges the logs in those places. Its memory does not grow with their length. */
  public static Run read(List<Path> places) throws IOException {
    String name = places.stream().map(Path::toString).collect(Collectors.joining(", "));
    LogFileSet logs = new LogFileSet(places);
    LongSummaryStatistics times = new LongSummaryStatistics();
    LongSummaryStatistics every = new LongSummaryStatistics();
    List<String> warnings = new ArrayList<>();
    logs.read(
        false,
        interval -> {
          times.accept(interval.startMillis);
          times.accept(interval.endMillis);
          every.accept(interval.everyMillis);
        },
        warnings::add);
    if (times.getCount() == 0) {
      throw new IOException(
          warnings.isEmpty()
              ? name + ": the logs hold no interval yet"
              : warnings.get(0).replace("; skipped", ""));
    }
    warnings.clear();
    Totals totals = new Totals();
    Timeline timeline = new Timeline(times.getMin(), times.getMax(), every.getMin());
    logs.read(
        true,
        interval -> {
          // A running JVM may have written more since the first pass.
          if (interval.endMillis <= times.getMax()) {
            totals.add(interval);
            timeline.add(interval);
            LogMemoryLimit.check(totals.heapBytes() + timeline.heapBytes(), name);
          }
        },
        warnings::add);
    return new Run(
        name, totals.sum(times.getMin(), times.getMax(), every.getMin()), timeline, warnings);
  }
}
