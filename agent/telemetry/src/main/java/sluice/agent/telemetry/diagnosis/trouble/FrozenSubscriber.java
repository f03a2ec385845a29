package sluice.agent.telemetry.diagnosis.trouble;

import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.diagnosis.recording.ConsumerHistory;
import sluice.agent.telemetry.diagnosis.recording.QueueHistory;
import sluice.agent.text.PolicyText;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/** Finds a subscriber that is connected and takes nothing, so that its copies fill the broker. */
final class FrozenSubscriber {
  private static final int MAX_DELAY_SECONDS = 10;

  /**
   * A backlog that has stopped growing counts from this size, since it may block the publishers.
   */
  private static final int LARGE = 100;

  private FrozenSubscriber() {}

  static @Nullable Finding in(QueueHistory queue) {
    if (queue.address.isQueue()
        || queue.consumers().size() != 1
        || queue.seconds() < Words.LONG_WAIT_SECONDS) {
      return null;
    }
    ConsumerHistory subscriber = queue.consumers().iterator().next();
    // With room in its prefetch and its socket, it may only be acknowledging in batches.
    boolean takesNothing =
        subscriber.acknowledged() == 0
            && subscriber.unacknowledged() > 0
            && ((queue.waiting() > 0 && subscriber.growth() == 0)
                || subscriber.unsentBytesShare() == 1);
    if (!takesNothing || (queue.growth() < LARGE / 10 && queue.messages() < LARGE)) {
      return null;
    }
    double growth = Math.max(0, queue.growth()) / queue.seconds();
    Address topic = Address.of(Address.Kind.TOPIC, queue.address.name);
    Finding finding =
        new Finding("frozen-subscriber")
            .title(
                "A subscriber of "
                    + Words.place(topic)
                    + " is frozen, and its messages pile up in the broker")
            .evidence(
                "Subscriber "
                    + Words.client(subscriber.client())
                    + " is connected, and acknowledged nothing in "
                    + Words.time(subscriber.seconds())
                    + ".")
            .evidence(
                queue.messages()
                    + " messages are kept for it, "
                    + (growth > 0
                        ? "and " + Words.rate(growth) + " are added."
                        : "and no more came. The publishers may be blocked already."));
    // A drop rule must name its topic literally, or by a literal start.
    String start = topic.name.replaceFirst("(\\.[*>#])+$", "");
    String who = whoOf(subscriber.client());
    if (who == null || !PolicyText.isPlain(start) || topic.name.matches(".*[>#]\\..*")) {
      return finding.caution("Close its connection, or give its topics a 'max-delay'.");
    }
    return finding
        .policy(
            Words.policyName("no stale copies of", topic),
            "topic: " + PolicyText.quoted(topic.name) + ", " + who,
            "max-delay: " + MAX_DELAY_SECONDS + " s",
            "on-drop: " + (queue.isDurableSubscription ? "expire" : "discard"))
        .waits(queue.messages() / Math.max(1, growth), MAX_DELAY_SECONDS)
        .add(
            Finding.Part.GAIN,
            "No copy should wait in the broker for over "
                + MAX_DELAY_SECONDS
                + " s"
                + (growth > 0
                    ? ", so about " + Math.round(growth * MAX_DELAY_SECONDS) + " stay there."
                    : "."))
        .caution(
            "This DROPS the messages that a matching subscriber has not taken in "
                + MAX_DELAY_SECONDS
                + " s"
                + (queue.isDurableSubscription ? ", by the broker's expiry path." : "."))
        .caution(
            "A new rule spares the messages that wait already. Close that connection to free them.");
  }

  /** The key that keeps the rule from all other consumers; null if there is none. */
  private static @Nullable String whoOf(Client client) {
    if (Words.hasChosenId(client)) {
      return "client-id: " + Words.pattern(client.key);
    }
    return client.session == null ? null : "session: " + Words.pattern(client.session);
  }
}
