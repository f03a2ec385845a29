package sluice.agent.telemetry.run;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.enforcement.metrics.PolicyMetrics;
import sluice.policy.model.Mode;

/** The measurements of one span of time, from logs or from a running JVM. */
public final class Run {
  public final String name;
  public final Sample totals;

  /**
   * The seconds for which there are figures. Gaps between logs do not count, nor does a time in
   * mode off.
   */
  public final double seconds;

  public final LinkUse links;

  /** What was wrong with the logs. */
  public final List<String> warnings = new ArrayList<>();

  /** What a reader must know before the figures, in sentences. */
  public final List<String> notices = new ArrayList<>();

  /** A sentence for each edit of a policy file that stood refused at the end of the logs. */
  public final List<String> refusals = new ArrayList<>();

  /** What the summary is of: the last seconds of a running JVM, or else the totals. */
  final Sample period;

  final Timeline timeline;

  /** The names in the latest policy files; null if they are not known. */
  private final @Nullable Set<String> inFiles;

  /**
   * Creates a run without warnings or notices.
   *
   * @param latest the last that each JVM said of its policy file
   */
  Run(
      String name,
      Sample totals,
      Sample period,
      double seconds,
      Timeline timeline,
      LinkUse links,
      List<Sample> latest) {
    this.name = name;
    this.totals = totals;
    this.period = period;
    this.seconds = seconds;
    this.timeline = timeline;
    this.links = links;
    // A file that is switched off declares no policies, though it may have them.
    inFiles =
        latest.isEmpty()
                || latest.stream().map(Notices::modeOf).anyMatch(Mode.OFF.toString()::equals)
            ? null
            : latest.stream()
                .flatMap(jvm -> jvm.names(RowKind.DECLARED).stream())
                .collect(Collectors.toSet());
  }

  /** Merges the logs in those places. Its memory does not grow with their length. */
  public static Run read(List<Path> places) throws IOException {
    return new LogMerger(places).merge();
  }

  boolean isLive() {
    return period != totals;
  }

  double periodSeconds() {
    return isLive() ? period.seconds() : seconds;
  }

  /** Whether an edit has taken that policy out of the file. */
  boolean isRemoved(String policy) {
    return inFiles != null && !inFiles.contains(policy) && !policy.equals(PolicyMetrics.UNMATCHED);
  }
}
