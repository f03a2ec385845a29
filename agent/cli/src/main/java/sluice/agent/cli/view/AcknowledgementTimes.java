package sluice.agent.cli.view;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.HdrHistogram.Histogram;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.JsonWriter;
import sluice.agent.text.NumberFormats;
import sluice.enforcement.metrics.TimerKind;
import sluice.spi.host.Printable;

/**
 * The part of {@code status} that says how long each policy's messages have taken from their
 * arrival to their acknowledgement, the slowest policy first.
 */
final class AcknowledgementTimes {
  private static final int MOST_LINES = 10;

  private final Sample sample;

  /** Those that have had a message acknowledged. */
  final List<Row> policies;

  AcknowledgementTimes(Sample sample) {
    this.sample = sample;
    policies =
        sample.all(RowKind.POLICY).stream()
            .filter(policy -> sample.timed(policy, TimerKind.TOTAL) != null)
            .sorted(Comparator.comparingLong(policy -> -nanos(policy, TimerKind.TOTAL, 99)))
            .collect(Collectors.toList());
  }

  List<String> lines() {
    return policies.stream().limit(MOST_LINES).map(this::line).collect(Collectors.toList());
  }

  /** In milliseconds. */
  JsonWriter json(Row policy) {
    return new JsonWriter()
        .put("policy", policy.name())
        .put("totalP50", nanos(policy, TimerKind.TOTAL, 50) / 1e6)
        .put("totalP99", nanos(policy, TimerKind.TOTAL, 99) / 1e6)
        .put("waitingP99", nanos(policy, TimerKind.WAITING, 99) / 1e6)
        .put("atConsumerP99", nanos(policy, TimerKind.AT_CONSUMER, 99) / 1e6);
  }

  private String line(Row policy) {
    return Printable.quoted(policy.name())
        + ": p99 "
        + NumberFormats.duration(nanos(policy, TimerKind.TOTAL, 99))
        + " to the acknowledgement, since the start (in the broker "
        + NumberFormats.duration(nanos(policy, TimerKind.WAITING, 99))
        + ", at the consumer "
        + NumberFormats.duration(nanos(policy, TimerKind.AT_CONSUMER, 99))
        + ")";
  }

  private long nanos(Row policy, TimerKind stage, double percentile) {
    Histogram times = sample.timed(policy, stage);
    return times == null ? 0 : times.getValueAtPercentile(percentile);
  }
}
