package sluice.agent.cli.view;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.sample.HistogramTag;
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

  static @Nullable Histogram timed(Sample sample, Row policy, TimerKind stage) {
    return sample.histograms.get(new HistogramTag(policy.side(), policy.name(), stage));
  }

  /**
   * The table of what observed policies would have done, with each count divided by {@code
   * divisor}; empty if they would have done nothing.
   */
  static String wouldHave(Sample sample, double divisor, String unit) {
    TextTable table =
        new TextTable(
            "IF ENFORCED",
            "SIDE",
            "DELAYED" + unit,
            "WAIT P99",
            "DROPPED" + unit,
            "SHAPED" + unit,
            "REFUSED" + unit);
    for (Row policy : sample.all(RowKind.POLICY)) {
      List<Long> counts =
          Stream.of(
                  CounterKind.WOULD_DELAY,
                  CounterKind.WOULD_DROP,
                  CounterKind.WOULD_SHAPE,
                  CounterKind.WOULD_REFUSE)
              .map(policy::count)
              .collect(Collectors.toList());
      if (counts.stream().anyMatch(count -> count > 0)) {
        Histogram waits = timed(sample, policy, TimerKind.WOULD_WAIT);
        IntFunction<String> shown = at -> NumberFormats.number(counts.get(at) / divisor);
        table.add(
            policy.name(),
            policy.side(),
            shown.apply(0),
            percentile(waits != null ? waits : timed(sample, policy, TimerKind.WOULD_SEND), 99),
            shown.apply(1),
            shown.apply(2),
            shown.apply(3));
      }
    }
    return table.toString();
  }

  /** Each link's use by importance, on average over the sample. */
  static String links(Sample sample) {
    TextTable table =
        new TextTable("LINK", "SIDE", "IMPORTANCE", "MESSAGES/S", "BYTES/S", "OF ITS RATE");
    Map<String, Long> rates = new HashMap<>();
    sample.all(RowKind.PIPE).forEach(limiter -> rates.put(limiter.name(), limiter.number("rate")));
    sample.all(RowKind.CLASS).stream()
        .sorted(Comparator.comparing(Row::name).thenComparing(row -> -row.number("importance")))
        .forEach(
            row -> {
              long rate = rates.getOrDefault(row.name(), 0L);
              double perSecond = row.bytes() / sample.seconds();
              table.add(
                  row.name(),
                  row.side(),
                  row.number("importance"),
                  NumberFormats.number(row.messages() / sample.seconds()),
                  NumberFormats.bytes(perSecond),
                  rate == 0 ? "-" : Math.round(100 * perSecond / rate) + "%");
            });
    return table.toString();
  }
}
