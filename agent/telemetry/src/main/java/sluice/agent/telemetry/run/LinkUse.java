package sluice.agent.telemetry.run;

import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.sample.LogMemoryLimit;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.NumberFormats;
import sluice.enforcement.metrics.JvmRole;

/**
 * Compares what each link carried with what its rate allowed at the time. The rates of several JVMs
 * add up, as their traffic does.
 */
public final class LinkUse {
  private static final int ENTRY_BYTES = 400;

  /** By side and link. */
  private final Map<List<String>, Allowance> allowances = new HashMap<>();

  /** The bytes that passed while the link had a rate, by the identity of the class's row. */
  private final Map<List<String>, Double> usedBytes = new HashMap<>();

  private long heapBytes;

  void add(Sample interval) {
    Map<List<String>, Long> rates = ratesIn(interval);
    rates.forEach(
        (link, rate) -> {
          heapBytes +=
              allowances.containsKey(link)
                  ? 0
                  : ENTRY_BYTES + LogMemoryLimit.bytesOf(link.toString());
          Allowance allowance = allowances.computeIfAbsent(link, unused -> new Allowance());
          allowance.bytes += (double) rate * interval.seconds();
          allowance.rates.accept(rate);
        });
    for (Row traffic : interval.all(RowKind.CLASS)) {
      if (rates.containsKey(linkOf(traffic))) {
        usedBytes.merge(traffic.identity(), (double) traffic.bytes(), Double::sum);
      }
    }
  }

  /** The part of its link's rate that a {@link RowKind#CLASS} took; null if there was no rate. */
  public @Nullable Double share(Row traffic) {
    Allowance allowance = allowances.get(linkOf(traffic));
    return allowance == null
        ? null
        : Double.valueOf(usedBytes.getOrDefault(traffic.identity(), 0.0) / allowance.bytes);
  }

  /** The rate of that row's link in one JVM, or its range if it changed; "-" if there was none. */
  public String rateInWords(Row traffic) {
    Allowance allowance = allowances.get(linkOf(traffic));
    if (allowance == null) {
      return "-";
    }
    return Stream.of(allowance.rates.getMin(), allowance.rates.getMax())
        .map(rate -> NumberFormats.bytes((double) rate) + "/s")
        .distinct()
        .collect(Collectors.joining(" to "));
  }

  long heapBytes() {
    return heapBytes;
  }

  /**
   * The bytes a second of each link, by side and name. An application that shares a broker's policy
   * file lists the broker's rates too, and the side keeps them apart.
   */
  static Map<List<String>, Long> ratesIn(Sample interval) {
    Map<List<String>, Long> rates = new LinkedHashMap<>();
    List<Row> providers = interval.all(RowKind.PROVIDER);
    List<Row> limits = interval.all(RowKind.PIPE);
    // A link with a budget has one rate for the whole fleet. This JVM's slice of it comes later,
    // and wins.
    limits.addAll(interval.all(RowKind.SLICE));
    for (JvmRole side : JvmRole.values()) {
      if (providers.stream().anyMatch(provider -> provider.side().equals(side.toString()))) {
        limits.stream()
            .filter(link -> link.number("rate") > 0)
            .forEach(
                link ->
                    rates.put(Arrays.asList(side.toString(), link.name()), link.number("rate")));
      }
    }
    return rates;
  }

  private static List<String> linkOf(Row traffic) {
    return Arrays.asList(traffic.side(), traffic.name());
  }

  private static final class Allowance {
    final LongSummaryStatistics rates = new LongSummaryStatistics();
    double bytes;
  }
}
