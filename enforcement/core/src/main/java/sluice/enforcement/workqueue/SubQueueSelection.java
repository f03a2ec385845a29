package sluice.enforcement.workqueue;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.spi.order.QueueScheduler;

/**
 * Finds the best message that may go, for one consumer or one pass of the provider's. It remembers
 * how far it has passed over each sub-queue. It takes its scheduler's lock.
 */
final class SubQueueSelection implements QueueScheduler.Selection<Object> {
  private final SubQueueScheduler scheduler;
  private final Map<SubQueue, Position> positions = new HashMap<>();

  /** For each band, the sub-queue before which all were passed over, as of {@link #version}. */
  private final Map<ReadySubQueues.Band, SubQueue> resumeAt = new HashMap<>();

  private long version;
  private @Nullable ScheduledMessage latest;

  SubQueueSelection(SubQueueScheduler scheduler) {
    this.scheduler = scheduler;
  }

  @Override
  public @Nullable ScheduledMessage next() {
    synchronized (scheduler) {
      long now = scheduler.catchUp();
      latest = null;
      do {
        for (SubQueue best; latest == null && (best = best()) != null; ) {
          ScheduledMessage first = Objects.requireNonNull(firstIn(best));
          latest = scheduler.admit(first, hasPassed(first.earlierInGroup), now) ? first : null;
        }
      } while (latest == null && scheduler.offerProbe());
      scheduler.setTimer(now);
      return latest;
    }
  }

  @Override
  public void passOver() {
    synchronized (scheduler) {
      ScheduledMessage passed = latest;
      latest = null;
      // An earlier one may have been listed since, which must not be skipped with it.
      if (passed != null
          && passed.state == ScheduledMessage.State.LISTED
          && firstIn(passed.subQueue) == passed) {
        Position position = positionIn(passed.subQueue);
        position.lastPassed = passed;
        position.count++;
        scheduler.listIfBehindGroup(passed.laterInGroup);
      }
    }
  }

  @Override
  public void passOverSubQueue() {
    synchronized (scheduler) {
      if (latest != null && latest.state == ScheduledMessage.State.LISTED) {
        positionIn(latest.subQueue).skipsRest = true;
      }
      latest = null;
    }
  }

  @Override
  public int passedInSubQueue() {
    synchronized (scheduler) {
      Position position = latest == null ? null : positions.get(latest.subQueue);
      return position == null ? 0 : position.count;
    }
  }

  @Override
  public void reset() {
    synchronized (scheduler) {
      latest = null;
      positions.clear();
      resumeAt.clear();
      scheduler.selective.remove(this);
    }
  }

  /** Steps back if the message was listed among those that it has passed over. */
  void listed(ScheduledMessage message) {
    Position position = positions.get(message.subQueue);
    if (position != null
        && position.lastPassed != null
        && ScheduledMessage.IN_ORDER.compare(message, position.lastPassed) <= 0) {
      position.lastPassed = message.subQueue.listed.lower(message);
    }
    resumeAt.clear();
  }

  void forget(SubQueue gone) {
    positions.remove(gone);
  }

  private Position positionIn(SubQueue subQueue) {
    scheduler.selective.add(this);
    return positions.computeIfAbsent(subQueue, unused -> new Position());
  }

  /** True also for null, which nothing has to follow. */
  private boolean hasPassed(@Nullable ScheduledMessage message) {
    if (message == null) {
      return true;
    }
    Position position = positions.get(message.subQueue);
    return message.state == ScheduledMessage.State.LISTED
        && position != null
        && position.lastPassed != null
        && ScheduledMessage.IN_ORDER.compare(message, position.lastPassed) <= 0;
  }

  private @Nullable SubQueue best() {
    ReadySubQueues ready = scheduler.ready;
    SubQueue best;
    do {
      if (version != ready.version) {
        version = ready.version;
        resumeAt.clear();
      }
      best = null;
      for (ReadySubQueues.Band band : ready.bands()) {
        SubQueue own = bestOf(band);
        best = own != null && (best == null || ready.goesBefore(own, best)) ? own : best;
      }
    } while (version != ready.version); // Passing a sub-queue can release another.
    return best;
  }

  private @Nullable SubQueue bestOf(ReadySubQueues.Band band) {
    if (band.ready.isEmpty()) {
      return null;
    }
    if (positions.isEmpty()) {
      return band.ready.first().ready.first();
    }
    SubQueue from = resumeAt.get(band);
    for (ReadySubQueues.Flow flow =
            from == null ? band.ready.first() : band.ready.ceiling(from.flow);
        flow != null;
        flow = band.ready.higher(flow)) {
      for (SubQueue each =
              from != null && from.flow == flow ? flow.ready.ceiling(from) : flow.ready.first();
          each != null;
          each = flow.ready.higher(each)) {
        resumeAt.put(band, each);
        if (firstIn(each) != null) {
          return each;
        }
        scheduler.constraints.releaseNextAfter(each);
      }
    }
    return null;
  }

  private @Nullable ScheduledMessage firstIn(SubQueue subQueue) {
    Position position = positions.isEmpty() ? null : positions.get(subQueue);
    if (position != null && position.skipsRest) {
      return null;
    }
    return position == null || position.lastPassed == null
        ? subQueue.head
        : subQueue.listed.higher(position.lastPassed);
  }

  private static final class Position {
    @Nullable ScheduledMessage lastPassed;
    int count;
    boolean skipsRest;
  }
}
