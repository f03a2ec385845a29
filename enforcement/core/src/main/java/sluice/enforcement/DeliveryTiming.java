package sluice.enforcement;

import org.jspecify.annotations.Nullable;
import sluice.enforcement.metrics.GateCounters;
import sluice.spi.dispatch.Settlement;

/** Measures one delivery for the reports, and for a diagnosis if one runs. */
final class DeliveryTiming {
  /** For how many messages it stands in the reports; 0 if only a diagnosis wants it. */
  final int weight;

  final long waitedNanos;
  private final @Nullable GateCounters counters;
  private final TrafficListener.@Nullable Outcome diagnosis;

  DeliveryTiming(
      @Nullable GateCounters counters,
      int weight,
      long waitedNanos,
      TrafficListener.@Nullable Outcome diagnosis) {
    this.counters = counters;
    this.weight = weight;
    this.waitedNanos = Math.max(0, waitedNanos);
    this.diagnosis = diagnosis;
  }

  void settled(Settlement outcome, long atConsumerNanos, long workNanos) {
    if (counters != null && weight > 0 && outcome == Settlement.ACKNOWLEDGED) {
      counters.acknowledged(waitedNanos, atConsumerNanos, weight);
    }
    if (diagnosis != null) {
      diagnosis.settled(outcome, atConsumerNanos, workNanos);
    }
  }
}
