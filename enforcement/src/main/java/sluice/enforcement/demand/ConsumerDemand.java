package sluice.enforcement.demand;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.LimiterChain;

/**
 * What one flow takes from its line, and would like to. Its lock is taken before its inflow's only.
 */
public final class ConsumerDemand {
  /** What a gate saw counts for this long after it was last asked. */
  private static final long RECENT_NANOS = SECONDS.toNanos(1);

  final QueueArrivalRate arrivalRate;

  /**
   * The flows that take from the same line, this one included; and its bytes a second at its
   * narrowest stage.
   */
  volatile int sharers = 1;

  volatile double share = Double.NaN;
  private final BooleanSupplier isHeld;
  private final RateMeter original = new RateMeter();
  private final RateMeter sent = new RateMeter();
  private String link = "";
  private @Nullable LimiterChain chain;
  private long askedNanos;
  private long waitedNanos;
  private double bestBytes;

  /** Takes whether the flow has a message at its gate, which must not block. */
  public ConsumerDemand(QueueArrivalRate arrivalRate, BooleanSupplier isHeld) {
    this.arrivalRate = arrivalRate;
    this.isHeld = isHeld;
  }

  /** A message is at the gate. Takes the name of the flow's link, or an empty one. */
  public synchronized void asks(String link, LimiterChain chain, long waitedNanos, long nowNanos) {
    if (this.chain != chain) {
      share = Double.NaN;
    }
    this.link = link;
    this.chain = chain;
    this.waitedNanos = waitedNanos;
    this.askedNanos = nowNanos;
  }

  public synchronized void sent(long originalBytes, long sentBytes, long nowNanos) {
    original.add(originalBytes, nowNanos);
    sent.add(sentBytes, nowNanos);
  }

  /** For a flow with {@code fit}, which would take its best version if it could. */
  synchronized void wants(double bytesEach) {
    bestBytes = bytesEach;
  }

  synchronized @Nullable LimiterChain limiterChain() {
    return chain;
  }

  synchronized boolean isOn(String linkName) {
    return chain != null && (linkName.isEmpty() || linkName.equals(link));
  }

  double messagesPerSecond(long nowNanos) {
    return arrivalRate.messagesPerSecond(nowNanos) / sharers;
  }

  /** A backlog that drains counts too. */
  synchronized double offeredPerSecond(long nowNanos) {
    return Math.max(
        arrivalRate.bytesPerSecond(nowNanos) / sharers, original.bytesPerSecond(nowNanos));
  }

  double wantedPerSecond(long nowNanos) {
    boolean held = isHeld.getAsBoolean();
    synchronized (this) {
      double taken = sent.bytesPerSecond(nowNanos);
      double size =
          bestBytes > 0
              ? bestBytes
              : taken > 0 ? taken / sent.messagesPerSecond(nowNanos) : arrivalRate.meanBytes();
      double rate =
          messagesPerSecond(nowNanos)
              + (held ? (double) arrivalRate.waiting() / sharers / RateMeter.SECONDS_COVERED : 0);
      return held || nowNanos - askedNanos < RECENT_NANOS ? Math.max(taken, rate * size) : taken;
    }
  }

  long waitedNanos(long nowNanos) {
    boolean held = isHeld.getAsBoolean() && arrivalRate.waiting() > 0;
    synchronized (this) {
      return held
          ? waitedNanos + nowNanos - askedNanos
          : nowNanos - askedNanos < RECENT_NANOS ? waitedNanos : 0;
    }
  }
}
