package sluice.agent.telemetry.diagnosis.trouble;

import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.diagnosis.recording.ConsumerHistory;
import sluice.agent.telemetry.diagnosis.recording.QueueHistory;

/** Remarks on a backlog that no policy would shorten. */
final class PlainBacklog {
  private static final int SMALLEST = 100;
  private static final double LONG_SECONDS = 10;

  private PlainBacklog() {}

  static @Nullable Finding in(QueueHistory queue) {
    boolean isStill = queue.rate() == 0 && queue.waiting() >= SMALLEST;
    if (!isStill && queue.waitSeconds() < LONG_SECONDS) {
      return atSilentConsumer(queue);
    }
    Finding remark = remarkOn(queue);
    if (isStill) {
      return remark.evidence(
          queue.waiting()
              + " messages wait, and "
              + (queue.consumers().isEmpty()
                  ? "no consumer is connected."
                  : "none was acknowledged."));
    }
    return remark
        .evidence(size(queue))
        .evidence(
            queue.growth() < 0
                ? "It is shrinking, and nothing was seen to wait behind it that should not."
                : "Nothing was seen that sets some messages apart. It needs more consumers, or fewer messages.");
  }

  /** The broker cannot tell a long batch from a consumer that hangs, so the operator must. */
  private static @Nullable Finding atSilentConsumer(QueueHistory queue) {
    for (ConsumerHistory consumer : queue.consumers()) {
      if (queue.address.isQueue()
          && consumer.acknowledged() == 0
          && consumer.unacknowledged() >= SMALLEST
          && consumer.seconds() >= LONG_SECONDS) {
        return remarkOn(queue)
            .evidence(
                "Consumer "
                    + Words.client(consumer.client())
                    + " has "
                    + consumer.unacknowledged()
                    + " messages, and acknowledged none in "
                    + Words.time(consumer.seconds())
                    + ".")
            .evidence("It hangs, unless it acknowledges in large batches.");
      }
    }
    return null;
  }

  private static Finding remarkOn(QueueHistory queue) {
    return new Finding("backlog").title("There is a backlog in " + Words.place(queue.address));
  }

  /** The sentence that gives a backlog's size and pace. */
  static String size(QueueHistory queue) {
    return queue.messages()
        + " messages wait, of which "
        + (queue.messages() - queue.waiting())
        + " are in a prefetch. Consumers finish "
        + Words.rate(queue.rate())
        + ".";
  }
}
