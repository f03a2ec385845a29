package sluice.agent.telemetry.diagnosis.trouble;

import static java.util.Objects.requireNonNull;

import java.net.InetAddress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.diagnosis.recording.ConsumerHistory;
import sluice.agent.telemetry.diagnosis.recording.DeliveryRecord;
import sluice.agent.telemetry.diagnosis.recording.QueueHistory;
import sluice.agent.telemetry.diagnosis.recording.Recording;
import sluice.agent.text.NumberFormats;
import sluice.agent.text.PolicyText;
import sluice.spi.message.Address;

/** Finds a link to one host that bulk traffic fills, so that light traffic to that host waits. */
final class FullLink {
  /** Flow control lets a socket run empty now and then. */
  private static final double LEAST_UNSENT_SHARE = 0.3;

  private static final double LEAST_QUEUED_SECONDS = 0.4;
  private static final double LEAST_DELAY_SECONDS = 0.25;

  /** A destination with less of the link's bytes than this is light. */
  private static final double LIGHT_SHARE = 0.1;

  /** The rest is for TCP's own headers, and lets the queue in the network drain. */
  private static final double USED_SHARE = 0.93;

  private static final double SAME_DELAY_SHARE = 0.25;
  private static final int LEAST_SAMPLES = 3;
  private static final int MOST_CHOICES = 5;

  private final InetAddress host;
  private final Recording recording;
  private final Set<QueueHistory> queues = new LinkedHashSet<>();
  private final Map<String, Double> queuedByConnection = new HashMap<>();
  private double bytesPerSecond;
  private double largestMessage;
  private double heaviestRate;
  private @Nullable Address heaviest;

  private FullLink(InetAddress host, Recording recording) {
    this.host = host;
    this.recording = recording;
  }

  /** The links on which bytes queue up, and keep moving. */
  static List<FullLink> in(Recording recording) {
    Map<InetAddress, FullLink> links = new LinkedHashMap<>();
    for (QueueHistory queue : recording.queues()) {
      for (ConsumerHistory consumer : queue.consumers()) {
        InetAddress host = consumer.client().remote;
        DeliveryRecord deliveries = recording.deliveriesTo(consumer, queue);
        if (host != null
            && deliveries != null
            && consumer.rate() > 0
            && consumer.seconds() >= Words.LONG_WAIT_SECONDS
            && (consumer.unsentBytesShare() >= LEAST_UNSENT_SHARE
                || (!consumer.mayBeFillingBatch() && delaysLightTraffic(deliveries, recording)))) {
          links
              .computeIfAbsent(host, unused -> new FullLink(host, recording))
              .add(queue, consumer, deliveries.meanBytes());
        }
      }
    }
    return links.values().stream()
        .filter(link -> link.queuedSeconds() >= LEAST_QUEUED_SECONDS)
        .collect(Collectors.toList());
  }

  /**
   * Whether light traffic to the same host takes just as long, as it does when both stand in one
   * queue. That also shows a queue beyond a proxy, which leaves the broker's socket empty. Messages
   * that are acknowledged in one batch take equally long on any link.
   */
  private static boolean delaysLightTraffic(DeliveryRecord heavy, Recording recording) {
    double delay = heavy.meanAtConsumerSeconds();
    return delay >= LEAST_QUEUED_SECONDS
        && recording.deliveriesBySession().stream()
            .filter(each -> Objects.equals(each.consumer.remote, heavy.consumer.remote))
            .filter(
                each ->
                    each.acknowledged() >= LEAST_SAMPLES
                        && each.meanBytes() < LIGHT_SHARE * heavy.meanBytes()
                        && each.bytes() < LIGHT_SHARE * heavy.bytes())
            .anyMatch(
                each -> Math.abs(each.meanAtConsumerSeconds() - delay) <= SAME_DELAY_SHARE * delay);
  }

  /** The queues whose backlog this link explains. */
  Set<QueueHistory> queues() {
    return queues;
  }

  Finding describe() {
    String name = Words.host(host);
    String speed = NumberFormats.bytes(bytesPerSecond) + "/s";
    List<DeliveryRecord> light =
        recording.deliveriesBySession().stream()
            .filter(each -> host.equals(each.consumer.remote))
            .filter(each -> each.bytes() / recording.seconds() < LIGHT_SHARE * bytesPerSecond)
            .filter(each -> delayOf(each) >= LEAST_DELAY_SECONDS)
            .sorted(Comparator.comparingDouble(each -> -delayOf(each)))
            .collect(Collectors.toList());
    Finding finding =
        new Finding("full-link")
            .title(
                "The link to "
                    + name
                    + " is full"
                    + (light.isEmpty() ? "" : ", and small messages wait behind bulk"))
            .evidence(
                "It carries "
                    + speed
                    + ", most of it for "
                    + Words.place(requireNonNull(heaviest))
                    + ". More is queued on the way, where nothing can pass it.");
    if (light.isEmpty()) {
      return finding.evidence("No other traffic to that host was seen to suffer.");
    }
    finding
        .evidence(
            "Messages of "
                + Words.place(light.get(0).address)
                + " take "
                + Words.time(delayOf(light.get(0)))
                + ", though they need little of the link.")
        .add(
            Finding.Part.LINK,
            PolicyText.quoted("to " + name)
                + ": {when: {remote: "
                + PolicyText.quoted(name)
                + "}, dispatch: "
                + NumberFormats.bytes(USED_SHARE * bytesPerSecond)
                + "/s}")
        .gain(
            "Messages that you make important",
            delayOf(light.get(0)),
            Words.TRANSIT_SECONDS + (largestMessage + light.get(0).meanBytes()) / bytesPerSecond)
        .caution(
            "The link's own delay comes on top. If other hosts share the link, widen 'remote' to cover them and add their rates. If its rate changes, write 'dispatch: auto'.");
    light.stream()
        .map(each -> each.address)
        .filter(address -> !address.isTemporary())
        .distinct()
        .limit(MOST_CHOICES)
        .forEach(
            address ->
                finding.choice(Words.policyName("hurry", address), Words.when(address), "high"));
    return finding;
  }

  private void add(QueueHistory queue, ConsumerHistory consumer, double meanBytes) {
    double rate = consumer.rate() * meanBytes;
    queues.add(queue);
    queuedByConnection.merge(
        consumer.client().connection, consumer.unacknowledged() * meanBytes, Double::sum);
    bytesPerSecond += rate;
    largestMessage = Math.max(largestMessage, meanBytes);
    if (rate > heaviestRate) {
      heaviestRate = rate;
      heaviest = queue.address;
    }
  }

  private double queuedSeconds() {
    return queuedByConnection.values().stream().mapToDouble(bytes -> bytes).sum() / bytesPerSecond;
  }

  /** As measured, or else what a message takes behind all that its own connection has been sent. */
  private double delayOf(DeliveryRecord light) {
    return Math.max(
        light.longestTotalSeconds(),
        queuedByConnection.getOrDefault(light.consumer.connection, 0.0) / bytesPerSecond);
  }
}
