package sluice.agent.telemetry.run;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import sluice.agent.telemetry.log.LogFolder;
import sluice.agent.telemetry.sample.LogMemoryLimit;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;

/**
 * What the logs say of one JVM, as its intervals are read in order. A log names the JVM, its
 * policies and its rates only when they change, so this remembers them for the intervals between.
 */
final class LoggedJvm {
  private final Stalls stalls = new Stalls();
  private List<Row> standing = Collections.emptyList();
  private Sample latest = new Sample(0, 0, 0);
  private long firstMillis = Long.MAX_VALUE;
  private String refusal = "";
  private long heapBytes;

  /** Adds to the interval the rows that still hold from earlier ones, and marks its stalls. */
  void complete(Sample interval) {
    if (interval.all(RowKind.JVM).isEmpty()) {
      interval.rows.addAll(standing);
    } else {
      standing = interval.rows.stream().filter(LogFolder::isStanding).collect(Collectors.toList());
      heapBytes = standing.stream().mapToLong(Row::heapBytes).sum();
    }
    stalls.add(interval);
    stalls.mark(interval);
    firstMillis = Math.min(firstMillis, interval.startMillis);
    if (interval.endMillis >= latest.endMillis) {
      latest = new Sample(interval.startMillis, interval.endMillis, interval.everyMillis);
      latest.rows.addAll(standing);
      followEdits(interval);
    }
  }

  /** The JVM, its mode, policies and rates at the end of its logs. */
  Sample latest() {
    return latest;
  }

  /** Why its policy file stood refused at the end of its logs; empty if it did not. */
  String refusal() {
    return refusal;
  }

  long heapBytes() {
    return heapBytes + LogMemoryLimit.bytesOf(refusal);
  }

  /** The same for a JVM and the one that took its place after a restart. */
  List<String> role() {
    return Arrays.asList(latest.one(RowKind.JVM).name(), latest.one(RowKind.PROVIDER).side());
  }

  long firstMillis() {
    return firstMillis;
  }

  private void followEdits(Sample interval) {
    Row status = interval.one(RowKind.STATUS);
    for (Row mark : interval.all(RowKind.MARK)) {
      if (mark.text("type").equals("rejected")) {
        refusal = mark.text("text");
      } else if (mark.text("type").equals("reload") && !status.is("rejected")) {
        refusal = "";
      }
    }
    if (status.is("rejected") && refusal.isEmpty()) {
      refusal = "the reason is older than these logs";
    }
  }
}
