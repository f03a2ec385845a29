package sluice.enforcement.metrics;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Counts the messages of one traffic class that have passed one gate. Only that gate writes it, so
 * a message that did not wait costs a few plain stores. The metrics registry adds it up when
 * somebody asks, and for the last time once the gate is gone.
 */
public final class GateCounters {
  /** For a wait that is timed later, if at all. */
  public static final long UNTIMED = Long.MIN_VALUE;

  private static final int MESSAGES = 0;
  private static final int BYTES = 1;
  private static final int PROMPT = 2;
  private static final int JITTER = 3;

  /** From RFC 3550, section 6.4.1. */
  private static final int JITTER_GAIN = 16;

  /** Chooses the messages that are timed up to their acknowledgement. For the gate's thread. */
  public final MessageSampler sampler = new MessageSampler();

  final Stub stub;
  private final AtomicLongArray figures = new AtomicLongArray(4);
  private long lastTransitNanos = UNTIMED;

  GateCounters(
      TrafficLabels labels, PolicyMetrics[] policyMetrics, ReferenceQueue<GateCounters> gone) {
    stub = new Stub(this, figures, labels, policyMetrics, gone);
  }

  public void count(long bytes, long waitedNanos) {
    add(MESSAGES, 1);
    add(BYTES, bytes);
    if (waitedNanos > 0) {
      time(stub.labels.waiting(), waitedNanos);
    } else if (waitedNanos != UNTIMED) {
      add(PROMPT, 1);
    }
  }

  /** Notes how long a message took on its way. Any offset between two clocks cancels out. */
  public void transit(long nanos) {
    if (lastTransitNanos != UNTIMED) {
      add(JITTER, (Math.abs(nanos - lastTransitNanos) - figures.get(JITTER)) / JITTER_GAIN);
    }
    lastTransitNanos = nanos;
  }

  /** Any thread may call. */
  public void time(TimerKind timing, long nanos) {
    for (PolicyMetrics meter : stub.policyMetrics) {
      meter.time(timing, nanos);
    }
  }

  /**
   * Records the two parts of an acknowledged message's time. Any thread may call.
   *
   * @param weight for how many messages it stands
   */
  public void acknowledged(long inBrokerNanos, long atConsumerNanos, int weight) {
    for (PolicyMetrics meter : stub.policyMetrics) {
      meter.durations(TimerKind.TOTAL).recordSample(inBrokerNanos + atConsumerNanos, weight);
      meter.durations(TimerKind.AT_CONSUMER).recordSample(atConsumerNanos, weight);
    }
  }

  private void add(int figure, long amount) {
    figures.lazySet(figure, figures.get(figure) + amount);
  }

  /** The registry's view of the figures, which outlives the counters. */
  static final class Stub extends WeakReference<GateCounters> {
    final TrafficLabels labels;
    final PolicyMetrics[] policyMetrics;
    private final AtomicLongArray figures;
    private final long[] taken = new long[JITTER];

    private Stub(
        GateCounters counters,
        AtomicLongArray figures,
        TrafficLabels labels,
        PolicyMetrics[] policyMetrics,
        ReferenceQueue<GateCounters> gone) {
      super(counters, gone);
      this.figures = figures;
      this.labels = labels;
      this.policyMetrics = policyMetrics;
    }

    long takeMessages() {
      return take(MESSAGES);
    }

    long takeBytes() {
      return take(BYTES);
    }

    long takePrompt() {
      return take(PROMPT);
    }

    long jitterNanos() {
      return figures.get(JITTER);
    }

    private long take(int figure) {
      long fresh = figures.get(figure) - taken[figure];
      taken[figure] += fresh;
      return fresh;
    }
  }
}
