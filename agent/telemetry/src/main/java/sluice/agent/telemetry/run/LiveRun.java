package sluice.agent.telemetry.run;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;

/**
 * Keeps what the live page needs of a running JVM's past: its timeline, and the samples from which
 * the figures of the last seconds are found. Each sample that it takes counts from the JVM's start.
 * Any thread may use it.
 */
public final class LiveRun {
  /** The figures of "now" cover at least this long, and at most twice as long. */
  public static final long RECENT_MILLIS = 5000;

  private static final long CHECKPOINT_MILLIS = RECENT_MILLIS / 2;

  private final Timeline timeline = new Timeline();
  private final Stalls stalls = new Stalls();

  /** Oldest first. The recent period starts at the first. */
  private final List<Sample> checkpoints = new ArrayList<>();

  private Sample latest;
  private Sample intervalStart;

  public LiveRun(Sample first) {
    latest = first;
    intervalStart = first;
    checkpoints.add(first);
  }

  /** Takes a sample between the ends of intervals. One is due every {@link #RECENT_MILLIS}. */
  public synchronized void observe(Sample now) {
    // Threads take their samples without this lock, so an older one can come second.
    if (now.endMillis <= latest.endMillis) {
      return;
    }
    stalls.add(now.since(latest));
    latest = now;
    if (now.endMillis - checkpoints.get(checkpoints.size() - 1).endMillis >= CHECKPOINT_MILLIS) {
      checkpoints.add(now);
    }
    while (checkpoints.size() > 1
        && now.endMillis - checkpoints.get(1).endMillis >= RECENT_MILLIS) {
      checkpoints.remove(0);
    }
  }

  /** Takes the sample at the end of an interval, which becomes a step of the plots. */
  public synchronized void endInterval(Sample now) {
    observe(now);
    Sample interval = now.since(intervalStart);
    stalls.mark(interval);
    timeline.append(interval);
    intervalStart = now;
  }

  /** The JSON that the live page shows. */
  public synchronized String data(Sample sample) {
    observe(sample);
    Sample now = sample.endMillis < latest.endMillis ? latest : sample;
    Sample recent = now.since(checkpoints.get(0));
    // A policy that has counted nothing lately may be stalled at a consumer, so it needs a row.
    Set<List<String>> counted =
        recent.all(RowKind.POLICY).stream().map(Row::identity).collect(Collectors.toSet());
    now.all(RowKind.POLICY).stream()
        .filter(policy -> !counted.contains(policy.identity()))
        .forEach(
            policy ->
                recent.add(RowKind.POLICY).put("side", policy.side()).put("name", policy.name()));
    stalls.mark(recent);
    Run run =
        new Run(
            "",
            now,
            recent,
            now.seconds(),
            timeline,
            new LinkUse(),
            Collections.singletonList(now));
    run.notices.addAll(Notices.ofLive(now));
    return ReportPage.liveData(run);
  }
}
