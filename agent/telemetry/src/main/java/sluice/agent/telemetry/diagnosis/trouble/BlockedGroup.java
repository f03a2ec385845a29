package sluice.agent.telemetry.diagnosis.trouble;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.diagnosis.recording.MessageKey;
import sluice.agent.telemetry.diagnosis.recording.Minority;
import sluice.agent.telemetry.diagnosis.recording.QueueHistory;
import sluice.agent.telemetry.diagnosis.recording.Recording;
import sluice.spi.host.Printable;

/** Finds a message group whose backlog keeps other groups from workers that are idle. */
final class BlockedGroup {
  private BlockedGroup() {}

  static @Nullable Finding in(QueueHistory queue, Recording recording) {
    long idle = queue.consumers().stream().filter(each -> each.idleShare() >= 0.5).count();
    Optional<Minority> others =
        recording.minoritiesIn(queue).stream()
            .filter(each -> each.key.equals(MessageKey.GROUP) && each.usualValue != null)
            .findFirst();
    if (!others.isPresent()
        || idle == 0
        || queue.isExclusive()
        || queue.waiting() == 0
        || queue.waitSeconds() < Words.LONG_WAIT_SECONDS) {
      return null;
    }
    // The others go on once the long group's waiting messages are all with its worker.
    double before = queue.waiting() / queue.rate();
    return new Finding("blocked-group")
        .title("One message group blocks the others in " + Words.place(queue.address))
        .evidence(PlainBacklog.size(queue))
        .evidence(
            Words.percent(others.get().usualShare)
                + " of the backlog is in the group "
                + Printable.quoted(String.valueOf(others.get().usualValue))
                + ", which only one worker may take.")
        .evidence("Other messages wait behind it, beside " + Words.count(idle, "idle worker") + ".")
        .policy(
            Words.policyName("groups pass each other in", queue.address),
            Words.when(queue.address) + ", selector: \"JMSXGroupID IS NOT NULL\"",
            "limit: {in-flight: 1, per: {property: JMSXGroupID}}")
        .policy(
            Words.policyName("one job at a time in", queue.address),
            Words.when(queue.address),
            Words.windowOfOne(queue.workSeconds()))
        .gain(
            "The other groups' messages", before, Words.TRANSIT_SECONDS + 1.5 * queue.workSeconds())
        .caution("Keep 'patience' above the longest job.");
  }
}
