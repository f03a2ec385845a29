package sluice.enforcement.demand;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.LimiterChain;

/**
 * Measures how much one consumer takes from its queue, and estimates how much it would take without
 * limits. Only the lock of its {@link QueueArrivalRate} is taken after its own.
 */
public final class ConsumerDemand {
  /** What a gate saw counts for this long after it was last asked. */
  private static final long RECENT_NANOS = SECONDS.toNanos(1);

  final QueueArrivalRate arrivalRate;

  /**
   * The number of consumers that take from the same queue, this one included. Below it, this
   * consumer's bytes a second at its narrowest rate limiter.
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

  /**
   * Starts with no demand.
   *
   * @param isHeld whether a message is held at the consumer's gate; it must not block
   */
  public ConsumerDemand(QueueArrivalRate arrivalRate, BooleanSupplier isHeld) {
    this.arrivalRate = arrivalRate;
    this.isHeld = isHeld;
  }

  /**
   * Notes that a message is at the gate.
   *
   * @param link the name of the consumer's link, or an empty one
   */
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

  /**
   * Notes the size of the best version, which a consumer with {@code fit} would take if it could.
   */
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

  /** The bytes a second that it is offered, before shaping. A backlog that drains counts too. */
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
