package sluice.agent.telemetry.diagnosis.trouble;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.diagnosis.recording.MessageKey;
import sluice.agent.telemetry.diagnosis.recording.Minority;
import sluice.agent.telemetry.diagnosis.recording.QueueHistory;
import sluice.agent.telemetry.diagnosis.recording.Recording;
import sluice.agent.text.PolicyText;
import sluice.spi.host.Printable;

/** Finds a rare kind of message, or a small tenant, that waits behind a backlog of others. */
final class RareBehindBacklog {
  private static final int MOST_NAMED = 3;

  /** A value that stands in a selector as it is. */
  private static final Pattern SIMPLE_TEXT = Pattern.compile("[\\w.:/@-][\\w .:/@-]*");

  private RareBehindBacklog() {}

  static @Nullable Finding in(QueueHistory queue, Recording recording) {
    if (queue.waitSeconds() < Words.LONG_WAIT_SECONDS) {
      return null;
    }
    // With more than its half of the turns, a minority would form a backlog of its own.
    List<Minority> candidates =
        recording.minoritiesIn(queue).stream()
            .filter(each -> each.arrivals / recording.seconds() < queue.rate() / 2)
            .collect(Collectors.toList());
    if (candidates.isEmpty()) {
      return null;
    }
    Minority minority = candidates.get(0);
    MessageKey key = minority.key;
    List<Object> named =
        minority.repeatedValues.stream().limit(MOST_NAMED).collect(Collectors.toList());
    // Its own work, one message that the worker has in hand, and one turn of the backlog's.
    double after = Words.TRANSIT_SECONDS + 2 * queue.workSeconds() + 1 / queue.rate();
    Finding finding =
        new Finding("rare-behind-backlog")
            .title(
                "In "
                    + Words.place(queue.address)
                    + ", a few messages wait behind a backlog of another kind or tenant")
            .evidence(PlainBacklog.size(queue))
            .evidence(
                "What tells them apart is "
                    + key
                    + ": "
                    + Words.percent(minority.usualShare)
                    + " of the backlog "
                    + (minority.usualValue == null
                        ? "lacks it"
                        : "has " + shown(minority.usualValue))
                    + ".")
            .evidence(
                (minority.arrivals > 0
                        ? Words.count(minority.arrivals, "other message")
                            + " joined the queue in "
                            + Words.time(recording.seconds())
                        : "At least " + minority.inSamples + " other messages are in the queue")
                    + (named.isEmpty()
                        ? ""
                        : named.stream()
                            .map(RareBehindBacklog::shown)
                            .collect(Collectors.joining(", ", ", with ", "")))
                    + (minority.repeatedValues.size() > named.size() ? " and more." : "."))
            .policy(
                Words.policyName("take turns in", queue.address),
                Words.when(queue.address),
                "fair: {by: " + PolicyText.quoted(key.name) + "}")
            .gain("These messages", queue.waitSeconds(), after)
            .caution(Words.aboutPrefetched(queue))
            .caution(
                "The backlog itself waits as long as before. Under KEY, 'top' lists who still waits.");
    if (candidates.size() > 1) {
      finding.evidence(
          candidates.stream()
              .skip(1)
              .limit(MOST_NAMED)
              .map(each -> each.key.toString())
              .collect(Collectors.joining(", ", "They also differ in ", ".")));
    }
    if (key.path != null) {
      finding.add(
          Finding.Part.FIELD,
          key.name
              + ": {"
              + (key.path.isXml ? "xml: " : "json: ")
              + PolicyText.quoted(key.pathText())
              + "}");
    }
    for (Object value : named) {
      String literal = literalOf(value);
      if (literal != null) {
        finding.choice(
            Words.policyName(value + " first in", queue.address),
            Words.when(queue.address)
                + ", selector: "
                + PolicyText.quoted(key.name + " = " + literal),
            "high");
      }
    }
    return finding;
  }

  private static String shown(Object value) {
    return value instanceof String ? Printable.quoted((String) value) : value.toString();
  }

  /** The value as a selector writes it; null for one that is better left to the operator. */
  private static @Nullable String literalOf(Object value) {
    String text = value.toString();
    if (value instanceof String) {
      return SIMPLE_TEXT.matcher(text).matches() ? "'" + text + "'" : null;
    }
    return text.matches("true|false|-?\\d{1,18}") ? text : null;
  }
}
