package sluice.agent.telemetry.diagnosis.trouble;

import java.math.BigDecimal;
import java.math.MathContext;
import java.net.InetAddress;
import sluice.agent.telemetry.diagnosis.recording.QueueHistory;
import sluice.agent.telemetry.diagnosis.recording.Recording;
import sluice.agent.text.NumberFormats;
import sluice.agent.text.PolicyText;
import sluice.spi.host.Printable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/** The wording that findings share, in their sentences and in their policy lines. */
final class Words {
  /** Below this, a wait is no trouble. */
  static final double LONG_WAIT_SECONDS = 2;

  /** What a message takes with no queue in its way, on a local network. */
  static final double TRANSIT_SECONDS = 0.005;

  private static final int LONGEST_PATIENCE_SECONDS = 24 * 3600;

  private Words() {}

  /** Rounded to two digits, since it is an estimate. */
  static String time(double seconds) {
    double rounded = BigDecimal.valueOf(seconds).round(new MathContext(2)).doubleValue();
    return rounded < 600
        ? NumberFormats.duration(Math.round(rounded * 1e9))
        : Math.round(rounded / 60) + " min";
  }

  static String rate(double perSecond) {
    return NumberFormats.number(perSecond) + " a second";
  }

  static String percent(double share) {
    return Math.round(100 * share) + "%";
  }

  static String count(long number, String thing) {
    return number + " " + thing + (number == 1 ? "" : "s");
  }

  /** Such as {@code queue 'jobs'}. */
  static String place(Address address) {
    return kindOf(address) + " " + Printable.quoted(Recording.queueNameOf(address));
  }

  /** Such as {@code 'worker-1' at 192.0.2.7}. */
  static String client(Client client) {
    String name = hasChosenId(client) || client.user == null ? client.key : client.user;
    return Printable.quoted(name) + (client.remote == null ? "" : " at " + host(client.remote));
  }

  static String host(InetAddress address) {
    return address.getHostAddress().replaceFirst("%.*", "");
  }

  /** Whether its client id was set, and so stays the same when it connects again. */
  static boolean hasChosenId(Client client) {
    return client.clientId != null
        && !client.clientId.isEmpty()
        && !client.clientId.startsWith("ID:");
  }

  /** The part of a {@code when} that matches the messages of that queue or subscription. */
  static String when(Address address) {
    return kindOf(address) + ": " + pattern(Recording.queueNameOf(address));
  }

  static String pattern(String name) {
    return PolicyText.quoted(PolicyText.patternOf(name));
  }

  /** A policy's name that ends with that of the queue. */
  static String policyName(String start, Address address) {
    return start + " " + PolicyText.startOf(Recording.queueNameOf(address));
  }

  /** The setting that gives each consumer one message at a time. */
  static String windowOfOne(double workSeconds) {
    long patience =
        Math.min(LONGEST_PATIENCE_SECONDS, Math.max(60, 60 * Math.round(20 * workSeconds / 60)));
    return "window: {messages: 1, patience: " + patience / 60 + " min}";
  }

  /** The sentence about messages that consumers have already, which no policy can take back. */
  static String aboutPrefetched(QueueHistory queue) {
    double seconds =
        queue.consumers().stream()
            .filter(each -> each.rate() > 0)
            .mapToDouble(each -> each.unacknowledged() / each.rate())
            .max()
            .orElse(0);
    return "Messages that a consumer has already stay with it"
        + (seconds < 1 ? "" : ", so the gain begins after about " + time(seconds))
        + ".";
  }

  private static String kindOf(Address address) {
    return address.isQueue() || address.consumerQueue != null ? "queue" : "topic";
  }
}
