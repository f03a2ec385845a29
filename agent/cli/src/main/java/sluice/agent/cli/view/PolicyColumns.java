package sluice.agent.cli.view;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.NumberFormats;
import sluice.agent.text.TextTable;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.TimerKind;
import sluice.spi.host.Printable;

/**
 * Formats the labels, percentiles and tables about policies and links that several commands show.
 */
final class PolicyColumns {
  private PolicyColumns() {}

  /** A policy's name and location, from the row that declares it. */
  static String label(Row policy) {
    String place = policy.text("place");
    return policy.name().equals(place)
        ? "the policy at " + place
        : Printable.quoted(policy.name()) + " (" + Printable.line(place) + ")";
  }

  /** That percentile as a duration, or a dash if no message was timed. */
  static String percentile(@Nullable Histogram nanos, double percentile) {
    return nanos == null ? "-" : NumberFormats.duration(nanos.getValueAtPercentile(percentile));
  }

  /** The policy's times in one stage, or else in the other. */
  static @Nullable Histogram timed(Sample sample, Row policy, TimerKind stage, TimerKind other) {
    Histogram nanos = sample.timed(policy, stage);
    return nanos != null ? nanos : sample.timed(policy, other);
  }

  /**
   * The table of what observed policies would have done, with each count divided by {@code
   * divisor}; empty if they would have done nothing.
   */
  static String wouldHave(Sample sample, double divisor, String unit) {
    BiFunction<Row, CounterKind, String> shown =
        (row, count) -> NumberFormats.number(row.count(count) / divisor);
    return TextTable.of(sample.all(RowKind.POLICY).stream().filter(PolicyColumns::wouldAct))
        .column("IF ENFORCED", Row::name)
        .column("SIDE", Row::side)
        .column("DELAYED" + unit, row -> shown.apply(row, CounterKind.WOULD_DELAY))
        .column(
            "WAIT P99",
            row -> percentile(timed(sample, row, TimerKind.WOULD_WAIT, TimerKind.WOULD_SEND), 99))
        .column("DROPPED" + unit, row -> shown.apply(row, CounterKind.WOULD_DROP))
        .column("SHAPED" + unit, row -> shown.apply(row, CounterKind.WOULD_SHAPE))
        .column("REFUSED" + unit, row -> shown.apply(row, CounterKind.WOULD_REFUSE))
        .toString();
  }

  private static boolean wouldAct(Row policy) {
    return Stream.of(
            CounterKind.WOULD_DELAY,
            CounterKind.WOULD_DROP,
            CounterKind.WOULD_SHAPE,
            CounterKind.WOULD_REFUSE)
        .anyMatch(count -> policy.count(count) > 0);
  }

  /** Each link's use by importance, on average over the sample. */
  static String links(Sample sample) {

    Map<String, Long> rates = new HashMap<>();
    sample.all(RowKind.PIPE).forEach(limiter -> rates.put(limiter.name(), limiter.number("rate")));
    Comparator<Row> order =
        Comparator.comparing(Row::name).thenComparing(row -> -row.number("importance"));
    return TextTable.of(sample.all(RowKind.CLASS).stream().sorted(order))
        .column("LINK", Row::name)
        .column("SIDE", Row::side)
        .column("IMPORTANCE", row -> NumberFormats.importance(row.number("importance")))
        .column("MESSAGES/S", row -> NumberFormats.number(row.messages() / sample.seconds()))
        .column("BYTES/S", row -> NumberFormats.bytes(row.bytes() / sample.seconds()))
        .column(
            "OF ITS RATE",
            row -> share(row.bytes() / sample.seconds(), rates.getOrDefault(row.name(), 0L)))
        .toString();
  }

  private static String share(double perSecond, long rate) {
    return rate == 0 ? "-" : Math.round(100 * perSecond / rate) + "%";
  }
}
