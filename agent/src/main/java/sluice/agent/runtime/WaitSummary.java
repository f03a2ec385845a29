package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Comparator;
import java.util.Locale;
import org.HdrHistogram.Histogram;
import sluice.enforcement.Enforcer;
import sluice.enforcement.thread.Daemons;
import sluice.policy.text.Printable;

/** When the JVM ends, one line for each of the policies whose messages waited longest. */
final class WaitSummary {
  private static final int MAX_LINES = 10;

  /** A policy whose messages all waited less is not worth a line. */
  private static final long NOTABLE_MICROS = MILLISECONDS.toMicros(100);

  private WaitSummary() {}

  static void printAtExit(Enforcer enforcer) {
    Runtime.getRuntime()
        .addShutdownHook(
            Daemons.create(
                "summary",
                () ->
                    enforcer.waitingTimes().entrySet().stream()
                        .filter(entry -> entry.getValue().getMaxValue() >= NOTABLE_MICROS)
                        .sorted(Comparator.comparingLong(entry -> -entry.getValue().getMaxValue()))
                        .limit(MAX_LINES)
                        .forEach(entry -> Log.say(line(entry.getKey(), entry.getValue())))));
  }

  private static String line(String policy, Histogram waits) {
    return String.format(
        Locale.ROOT,
        "%s: %d messages waited p50 %d ms, p99 %d ms, at most %d ms",
        Printable.quoted(policy),
        waits.getTotalCount(),
        waits.getValueAtPercentile(50) / 1000,
        waits.getValueAtPercentile(99) / 1000,
        waits.getMaxValue() / 1000);
  }
}
