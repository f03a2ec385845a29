package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import sluice.enforcement.Enforcer;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.PolicyMetrics;
import sluice.enforcement.metrics.TimerKind;
import sluice.spi.host.Log;
import sluice.spi.host.Printable;

/**
 * Prints a summary when the JVM ends or Sluice detaches. It has one line for each of the policies
 * whose messages took longest, and one for each that dropped or shaped messages.
 */
final class ExitSummary {
  private static final int MAX_LINES = 10;

  /** A policy whose messages all waited less is not worth a line. */
  private static final long NOTABLE_NANOS = MILLISECONDS.toNanos(100);

  private final Enforcer enforcer;
  private final Log log;

  ExitSummary(Enforcer enforcer, Log log) {
    this.enforcer = enforcer;
    this.log = log;
  }

  void print() {
    List<PolicyMetrics> policyMetrics = enforcer.metrics.settle();
    print(
        times(policyMetrics, JvmRole.BROKER, TimerKind.WAITING), NOTABLE_NANOS, "messages waited");
    print(
        times(policyMetrics, JvmRole.APPLICATION, TimerKind.SENDING),
        NOTABLE_NANOS,
        "sends waited");
    print(
        times(policyMetrics, JvmRole.APPLICATION, TimerKind.END_TO_END),
        0,
        "messages received, end to end");
    policyMetrics.stream().flatMap(ExitSummary::changes).sorted().forEach(log::say);
  }

  private static Map<String, Histogram> times(
      List<PolicyMetrics> policyMetrics, JvmRole role, TimerKind timer) {
    Map<String, Histogram> times = new TreeMap<>();
    for (PolicyMetrics metrics : policyMetrics) {
      Histogram nanos = metrics.side == role ? metrics.histogram(timer) : null;
      if (nanos != null && nanos.getTotalCount() > 0) {
        times.put(metrics.policy, nanos);
      }
    }
    return times;
  }

  private void print(Map<String, Histogram> times, long notableNanos, String what) {
    times.entrySet().stream()
        .filter(entry -> entry.getValue().getMaxValue() >= notableNanos)
        .sorted(Comparator.comparingLong(entry -> -entry.getValue().getMaxValue()))
        .limit(MAX_LINES)
        .forEach(entry -> log.say(line(entry.getKey(), what, entry.getValue())));
  }

  private static String line(String policy, String what, Histogram nanos) {
    return String.format(
        Locale.ROOT,
        "%s: %d %s p50 %d ms, p99 %d ms, at most %d ms",
        Printable.quoted(policy),
        nanos.getTotalCount(),
        what,
        NANOSECONDS.toMillis(nanos.getValueAtPercentile(50)),
        NANOSECONDS.toMillis(nanos.getValueAtPercentile(99)),
        NANOSECONDS.toMillis(nanos.getMaxValue()));
  }

  private static Stream<String> changes(PolicyMetrics metrics) {
    long dropped = metrics.get(CounterKind.DROPPED);
    long shaped = metrics.get(CounterKind.SHAPED);
    long failed = metrics.get(CounterKind.UNSHAPED);
    return Stream.of(
            dropped == 0 ? "" : dropped + " messages dropped",
            shaped + failed == 0 ? "" : shaped + " messages shaped, " + failed + " could not be")
        .filter(text -> !text.isEmpty())
        .map(text -> Printable.quoted(metrics.policy) + ": " + text);
  }
}
