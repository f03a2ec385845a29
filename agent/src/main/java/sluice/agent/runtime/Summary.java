package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import org.HdrHistogram.Histogram;
import sluice.enforcement.Checkpoint;
import sluice.enforcement.Enforcer;
import sluice.policy.text.Printable;

/**
 * When the JVM ends or Sluice leaves it, one line for each of the policies whose messages took
 * longest.
 */
final class Summary {
  private static final int MAX_LINES = 10;

  /** A policy whose messages all waited less is not worth a line. */
  private static final long NOTABLE_MICROS = MILLISECONDS.toMicros(100);

  private Summary() {}

  static void print(Enforcer enforcer) {
    print(enforcer.times(Checkpoint.DISPATCH), NOTABLE_MICROS, "messages waited");
    print(enforcer.times(Checkpoint.SEND), NOTABLE_MICROS, "sends waited");
    print(enforcer.times(Checkpoint.HANDLING), 0, "messages received, end to end");
    Tally.lines().forEach(Log::say);
  }

  private static void print(Map<String, Histogram> times, long notableMicros, String what) {
    times.entrySet().stream()
        .filter(
            entry ->
                entry.getValue().getTotalCount() > 0
                    && entry.getValue().getMaxValue() >= notableMicros)
        .sorted(Comparator.comparingLong(entry -> -entry.getValue().getMaxValue()))
        .limit(MAX_LINES)
        .forEach(entry -> Log.say(line(entry.getKey(), what, entry.getValue())));
  }

  private static String line(String policy, String what, Histogram micros) {
    return String.format(
        Locale.ROOT,
        "%s: %d %s p50 %d ms, p99 %d ms, at most %d ms",
        Printable.quoted(policy),
        micros.getTotalCount(),
        what,
        micros.getValueAtPercentile(50) / 1000,
        micros.getValueAtPercentile(99) / 1000,
        micros.getMaxValue() / 1000);
  }
}
