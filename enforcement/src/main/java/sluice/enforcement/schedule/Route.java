package sluice.enforcement.schedule;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.bucket.TokenBucket;
import sluice.policy.model.Snapshot;

/** The stages that a message must get through, innermost first, and its standing there. */
public final class Route {
  public final Snapshot snapshot;
  public final String client;
  public final int importance;
  final Stage[] stages;
  final @Nullable TokenBucket guarantee;

  public Route(
      Snapshot snapshot,
      String client,
      int importance,
      List<Stage> stages,
      @Nullable TokenBucket guarantee) {
    this.snapshot = snapshot;
    this.client = client;
    this.importance = importance;
    this.stages = stages.toArray(new Stage[0]);
    this.guarantee = guarantee;
  }

  /** The same route without the stages that count messages. */
  public Route forBytesOnly() {
    List<Stage> counted = new ArrayList<>(Arrays.asList(stages));
    return counted.removeIf(stage -> stage.cost(0, 1) > 0)
        ? new Route(snapshot, client, importance, counted, guarantee)
        : this;
  }

  public Stream<Stage> stagesOfBytes() {
    return Arrays.stream(stages).filter(stage -> stage.cost(0, 1) == 0);
  }

  public boolean isFree() {
    return stages.length == 0;
  }

  public boolean countsBytes() {
    for (Stage stage : stages) {
      if (stage.cost(0, 1) == 0) {
        return true;
      }
    }
    return false;
  }

  public boolean isStale() {
    for (Stage stage : stages) {
      if (stage.isRetired()) {
        return true;
      }
    }
    return false;
  }

  /** Charges one message if no stage is in debt or has others waiting. Takes no lock. */
  public boolean tryPass(long bytes, long nowNanos) {
    for (Stage stage : stages) {
      if (!stage.isClear(nowNanos)) {
        return false;
      }
    }
    charge(bytes, nowNanos);
    return true;
  }

  /** As {@link #tryPass}, for one that has won its way through the other's stages. */
  boolean tryPassFor(Route won, long bytes, long nowNanos) {
    for (Stage stage : stages) {
      if (won.placeOf(stage) < 0 && !stage.isClear(nowNanos)) {
        return false;
      }
    }
    charge(bytes, nowNanos);
    return true;
  }

  /** As {@link #tryPass}, where every stage has so much to spare that an old time will do. */
  boolean tryPassAmply(long bytes, long earlierNanos) {
    for (Stage stage : stages) {
      if (stage.contended
          || !stage.bucket.staysAlmostFull((double) stage.cost(bytes, 1), earlierNanos)) {
        return false;
      }
    }
    charge(bytes, earlierNanos);
    return true;
  }

  /** Charges one message that goes whatever the state of the stages. */
  public void charge(long bytes, long nowNanos) {
    for (Stage stage : stages) {
      stage.charge((double) stage.cost(bytes, 1), importance, nowNanos);
    }
  }

  /** Undoes the charge for one message. */
  public void refund(long bytes) {
    for (Stage stage : stages) {
      stage.bucket.refund((double) stage.cost(bytes, 1));
    }
  }

  int placeOf(@Nullable Stage stage) {
    return Arrays.asList(stages).indexOf(stage);
  }

  /** Whether a turn on one is as good as a turn on the other. */
  boolean isSameAs(Route other) {
    return this == other
        || (importance == other.importance
            && guarantee == other.guarantee
            && Arrays.equals(stages, other.stages));
  }
}
