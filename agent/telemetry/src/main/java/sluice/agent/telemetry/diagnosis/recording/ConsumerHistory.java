package sluice.agent.telemetry.diagnosis.recording;

import sluice.spi.inspect.InspectedConsumer;
import sluice.spi.message.Client;

/** What a series of inspections has shown of one consumer. */
public final class ConsumerHistory {
  private final InspectedConsumer first;
  private final long firstNanos;
  private InspectedConsumer latest;
  private long latestNanos;
  private int inspections;
  private int idle;
  private int withUnsentBytes;
  private boolean acknowledgesInBatches;

  ConsumerHistory(InspectedConsumer first, long nowNanos) {
    this.first = first;
    firstNanos = nowNanos;
    latest = first;
    latestNanos = nowNanos;
  }

  void add(InspectedConsumer next, boolean hasUnsentBytes, long nowNanos) {
    long step = next.acknowledged - latest.acknowledged;
    acknowledgesInBatches |=
        step >= 3
            && next.unacknowledged <= latest.unacknowledged / 2
            && step >= latest.unacknowledged;
    latest = next;
    latestNanos = nowNanos;
    inspections++;
    idle += next.unacknowledged == 0 ? 1 : 0;
    withUnsentBytes += hasUnsentBytes ? 1 : 0;
  }

  public Client client() {
    return latest.client;
  }

  public String selector() {
    return latest.selector;
  }

  public int unacknowledged() {
    return latest.unacknowledged;
  }

  /** By how many its unacknowledged messages have grown. */
  public int growth() {
    return latest.unacknowledged - first.unacknowledged;
  }

  public long acknowledged() {
    return latest.acknowledged - first.acknowledged;
  }

  public double seconds() {
    return (latestNanos - firstNanos) / 1e9;
  }

  /** Acknowledgements a second. */
  public double rate() {
    return acknowledged() == 0 ? 0 : acknowledged() / seconds();
  }

  /** The part of the time in which it had no message. */
  public double idleShare() {
    return (double) idle / inspections;
  }

  /** The part of the time in which bytes waited in the broker's socket to it. */
  public double unsentBytesShare() {
    return (double) withUnsentBytes / inspections;
  }

  /**
   * Whether its unacknowledged messages may be done rather than waiting. Either it has been seen to
   * acknowledge all that it had in one step, or it takes messages and has acknowledged none yet.
   */
  public boolean mayBeFillingBatch() {
    return acknowledgesInBatches || (acknowledged() == 0 && growth() > 0);
  }
}
