package sluice.agent.simulator.broker;

import org.HdrHistogram.Histogram;
import sluice.agent.simulator.result.PredictedMetric;
import sluice.agent.simulator.result.PredictedOutcome;
import sluice.policy.model.TrafficDescription;

/**
 * Measures the throughput, delay, backlog and loss of one class of simulated traffic. A topic's
 * figures are the mean over its subscribers.
 */
final class TrafficStatistics {
  /**
   * A backlog that has grown by fewer messages than this does not count as growing. Nor does one
   * that has grown by less than {@link #LEAST_GROWTH_SHARE} of the offered messages, unless its low
   * point rose with each fifth of the run.
   */
  private static final int LEAST_GROWTH = 5;

  private static final double LEAST_GROWTH_SHARE = 0.02;

  /** A backlog that was empty in so many last parts of the run is only long by chance. */
  private static final int PARTS_NEVER_EMPTY = 2;

  final TrafficDescription traffic;
  final double load;
  private final SimulatedClock clock;
  private final Histogram delayNanos = new Histogram(3);

  // These count deliveries, of which a topic's message makes several.
  private long waiting;
  private long waitingAtFirst;
  private long offered;
  private long dropped;
  private double waitingNanos;

  private long lowest;
  private long lowestBefore;
  private boolean keptRising = true;
  private int partsSinceEmpty;

  private long begunNanos;
  private long changedNanos;

  TrafficStatistics(TrafficDescription traffic, double load, SimulatedClock clock) {
    this.traffic = traffic;
    this.load = load;
    this.clock = clock;
  }

  void offered() {
    offered += traffic.fanOut();
    change(traffic.fanOut());
  }

  void delivered(long nanos) {
    delayNanos.recordValue(nanos);
    change(-1);
  }

  void dropped() {
    dropped++;
    change(-1);
  }

  /** Called at the end of each part of the run after the warm-up. */
  void endPart() {
    keptRising &= lowest > lowestBefore;
    partsSinceEmpty = lowest == 0 ? 0 : partsSinceEmpty + 1;
    lowestBefore = lowest;
    lowest = waiting;
  }

  /** Forgets the warm-up. */
  void begin() {
    lowest = waiting;
    change(0);
    delayNanos.reset();
    waitingAtFirst = waiting;
    offered = 0;
    dropped = 0;
    waitingNanos = 0;
    begunNanos = clock.nowNanos();
  }

  double bytes() {
    return (double) delayNanos.getTotalCount() * (double) traffic.wireBytes;
  }

  /** The figures of the run. {@code allBytes} is what all classes together delivered. */
  PredictedOutcome outcome(double allBytes) {
    change(0);
    double seconds = (double) (clock.nowNanos() - begunNanos) / 1e9;
    double perSecond = 1 / seconds / traffic.fanOut();
    long growth = waiting - waitingAtFirst;
    boolean grows =
        growth >= (long) LEAST_GROWTH * traffic.fanOut()
            && partsSinceEmpty >= PARTS_NEVER_EMPTY
            && (keptRising || (double) growth >= LEAST_GROWTH_SHARE * (double) offered);
    PredictedOutcome outcome =
        new PredictedOutcome(load, traffic.name)
            .put(PredictedMetric.OFFERED, (double) offered * perSecond)
            .put(PredictedMetric.THROUGHPUT, (double) delayNanos.getTotalCount() * perSecond)
            .put(PredictedMetric.BANDWIDTH, bytes() / seconds)
            .put(PredictedMetric.SHARE, bytes() / allBytes)
            .put(PredictedMetric.QUEUE, waitingNanos / 1e9 * perSecond)
            .put(PredictedMetric.GROWTH, grows ? (double) growth * perSecond : 0)
            .put(PredictedMetric.LOSS, Math.min(1, (double) dropped / (double) offered));
    return delayNanos.getTotalCount() == 0
        ? outcome
        : outcome
            .put(PredictedMetric.MEAN_DELAY, delayNanos.getMean() / 1e6)
            .put(PredictedMetric.P50, (double) delayNanos.getValueAtPercentile(50) / 1e6)
            .put(PredictedMetric.P99, (double) delayNanos.getValueAtPercentile(99) / 1e6);
  }

  private void change(int by) {
    waitingNanos += (double) waiting * (double) (clock.nowNanos() - changedNanos);
    changedNanos = clock.nowNanos();
    waiting += by;
    lowest = Math.min(lowest, waiting);
  }
}
