package sluice.agent.telemetry.diagnosis.trouble;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.diagnosis.recording.ConsumerHistory;
import sluice.agent.telemetry.diagnosis.recording.DeliveryRecord;
import sluice.agent.telemetry.diagnosis.recording.QueueHistory;
import sluice.agent.telemetry.diagnosis.recording.Recording;

/** Finds a worker that has many jobs in its prefetch while other workers have none. */
final class HoardedPrefetch {
  private static final int SMALLEST_HOARD = 3;
  private static final double LEAST_IDLE_SHARE = 0.25;

  private HoardedPrefetch() {}

  static @Nullable Finding in(QueueHistory queue, Recording recording) {
    // A group's messages must go to one consumer, whatever its prefetch.
    if (queue.isExclusive() || recording.isGrouped(queue)) {
      return null;
    }
    Optional<ConsumerHistory> slowest =
        queue.consumers().stream()
            .filter(HoardedPrefetch::hoards)
            .max(Comparator.comparingDouble(HoardedPrefetch::hoardSeconds));
    if (!slowest.isPresent()) {
      return null;
    }
    ConsumerHistory hoarder = slowest.get();
    List<ConsumerHistory> idle =
        queue.consumers().stream()
            .filter(
                each ->
                    each.idleShare() >= LEAST_IDLE_SHARE && each.unacknowledged() < SMALLEST_HOARD)
            .filter(each -> each.selector().isEmpty() || each.selector().equals(hoarder.selector()))
            .collect(Collectors.toList());
    return idle.isEmpty() ? null : describe(queue, hoarder, idle, recording);
  }

  private static boolean hoards(ConsumerHistory consumer) {
    return consumer.unacknowledged() >= SMALLEST_HOARD
        && consumer.seconds() >= Words.LONG_WAIT_SECONDS
        && !consumer.mayBeFillingBatch()
        && hoardSeconds(consumer) >= Words.LONG_WAIT_SECONDS;
  }

  private static double workSeconds(ConsumerHistory consumer) {
    return consumer.seconds() / Math.max(1, consumer.acknowledged());
  }

  private static double hoardSeconds(ConsumerHistory consumer) {
    return consumer.unacknowledged() * workSeconds(consumer);
  }

  private static Finding describe(
      QueueHistory queue,
      ConsumerHistory hoarder,
      List<ConsumerHistory> idle,
      Recording recording) {
    double work = workSeconds(hoarder);
    double before = hoardSeconds(hoarder);
    // Workers that have had no job are taken to be as fast as this one.
    double capacity = 1 / work;
    for (ConsumerHistory other : idle) {
      DeliveryRecord seen = recording.deliveriesTo(other, queue);
      capacity +=
          1
              / (seen == null || seen.acknowledged() == 0
                  ? work
                  : Math.max(1e-4, seen.meanWorkSeconds()));
    }
    // Steady arrivals would not queue at all. A burst is shared among the workers.
    boolean isFedSteadily = hoarder.growth() + hoarder.acknowledged() > hoarder.acknowledged() / 2;
    double after =
        Words.TRANSIT_SECONDS
            + (isFedSteadily ? work : Math.max(work, hoarder.unacknowledged() / capacity));
    return new Finding("hoarded-prefetch")
        .title(
            "One worker of "
                + Words.place(queue.address)
                + " hoards jobs in its prefetch while others are idle")
        .evidence(
            "Worker "
                + Words.client(hoarder.client())
                + " has "
                + hoarder.unacknowledged()
                + " unacknowledged messages, and "
                + (hoarder.acknowledged() == 0
                    ? "finished none in " + Words.time(hoarder.seconds())
                    : "finishes " + Words.rate(hoarder.rate()))
                + ".")
        .evidence(
            Words.count(idle.size(), "other worker")
                + " had nothing to do for "
                + Words.percent(
                    idle.stream().mapToDouble(ConsumerHistory::idleShare).average().orElse(0))
                + " of the time.")
        .policy(
            Words.policyName("one job at a time in", queue.address),
            Words.when(queue.address),
            Words.windowOfOne(work))
        .gain("The slowest jobs", before, after)
        .caution(Words.aboutPrefetched(queue) + " Restarting that worker gives them to the others.")
        .caution("Keep 'patience' above the longest job.");
  }
}
