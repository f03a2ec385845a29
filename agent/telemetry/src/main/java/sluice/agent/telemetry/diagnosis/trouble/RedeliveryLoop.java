package sluice.agent.telemetry.diagnosis.trouble;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.diagnosis.recording.DeliveryRecord;
import sluice.agent.telemetry.diagnosis.recording.QueueHistory;
import sluice.spi.message.Address;

/** Finds messages that fail and are tried again at once, so that they keep the workers busy. */
final class RedeliveryLoop {
  private static final int LEAST_ATTEMPTS = 3;
  private static final int LEAST_FAILURES = 5;

  private RedeliveryLoop() {}

  /**
   * Looks at one queue's deliveries.
   *
   * @param queue null if it was empty at the end
   */
  static @Nullable Finding in(
      DeliveryRecord deliveries, @Nullable QueueHistory queue, double seconds) {
    double failureRate = deliveries.failed() / seconds;
    boolean loopsInClient = deliveries.failedAgainAtConsumer() >= LEAST_ATTEMPTS;
    boolean loopsInBroker =
        deliveries.highestDeliveryCount() >= LEAST_ATTEMPTS
            && deliveries.failed() >= LEAST_FAILURES
            && failureRate >= 1;
    Address address = deliveries.address;
    if (address.isTemporary() || (!loopsInClient && !loopsInBroker)) {
      return null;
    }
    String name = Words.policyName("pause between attempts in", address);
    Finding finding =
        new Finding("redelivery-loop")
            .title(
                "In "
                    + Words.place(address)
                    + ", failed messages come straight back and hold up the others")
            .evidence(
                deliveries.failed()
                    + " deliveries failed in "
                    + Words.time(seconds)
                    + ", and "
                    + deliveries.acknowledged()
                    + " succeeded.")
            .evidence(
                loopsInBroker
                    ? "One message was on its attempt number "
                        + deliveries.highestDeliveryCount()
                        + "."
                    : "The client tries a failed message again by itself, while those in its prefetch wait.");
    double work = deliveries.meanWorkSeconds();
    double failedWork = deliveries.meanFailedWorkSeconds();
    List<String> settings = new ArrayList<>(Collections.singletonList("retry: {delay: 1 s}"));
    settings.add(Words.windowOfOne(Math.max(work, failedWork)));
    if (deliveries.acknowledged() == 0) {
      settings.add("breaker: true");
    }
    finding.policy(name, Words.when(address), settings.toArray(new String[0]));
    if (!loopsInBroker) {
      finding.caution(
          "That helps only while another worker is free. The client's own redelivery policy sets the pauses and the number of attempts.");
    }
    double before =
        Math.max(deliveries.longestTotalSeconds(), queue == null ? 0 : queue.waitSeconds());
    // Its own work, and one failing attempt that is under way.
    double after = Words.TRANSIT_SECONDS + work + (loopsInBroker ? failedWork : 0);
    return deliveries.acknowledged() > 0 && before > 2 * after
        ? finding.gain("The good messages", before, after)
        : finding.add(
            Finding.Part.GAIN,
            "A failed message will wait 1 s, and then twice as long each time, while the others go on. Now "
                + Words.rate(failureRate)
                + " fail.");
  }
}
