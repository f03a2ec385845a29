package sluice.enforcement.demand;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.Route;

/**
 * What one flow takes from its line, and would like to. Its lock is taken before its inflow's only.
 */
public final class Demand {
  /** What a gate saw counts for this long after it was last asked. */
  private static final long RECENT_NANOS = SECONDS.toNanos(1);

  final Inflow inflow;

  /**
   * The flows that take from the same line, this one included; and its bytes a second at its
   * narrowest stage.
   */
  volatile int sharers = 1;

  volatile double share = Double.NaN;
  private final BooleanSupplier isHeld;
  private final Pulse original = new Pulse();
  private final Pulse sent = new Pulse();
  private String link = "";
  private @Nullable Route route;
  private long askedNanos;
  private long waitedNanos;
  private double bestBytes;

  /** Takes whether the flow has a message at its gate, which must not block. */
  public Demand(Inflow inflow, BooleanSupplier isHeld) {
    this.inflow = inflow;
    this.isHeld = isHeld;
  }

  /** A message is at the gate. Takes the name of the flow's link, or an empty one. */
  public synchronized void asks(String link, Route route, long waitedNanos, long nowNanos) {
    if (this.route != route) {
      share = Double.NaN;
    }
    this.link = link;
    this.route = route;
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

  synchronized @Nullable Route route() {
    return route;
  }

  synchronized boolean isOn(String linkName) {
    return route != null && (linkName.isEmpty() || linkName.equals(link));
  }

  double messagesPerSecond(long nowNanos) {
    return inflow.messagesPerSecond(nowNanos) / sharers;
  }

  /** A backlog that drains counts too. */
  synchronized double offeredPerSecond(long nowNanos) {
    return Math.max(inflow.bytesPerSecond(nowNanos) / sharers, original.bytesPerSecond(nowNanos));
  }

  double wantedPerSecond(long nowNanos) {
    boolean held = isHeld.getAsBoolean();
    synchronized (this) {
      double taken = sent.bytesPerSecond(nowNanos);
      double size =
          bestBytes > 0
              ? bestBytes
              : taken > 0 ? taken / sent.messagesPerSecond(nowNanos) : inflow.meanBytes();
      double rate =
          messagesPerSecond(nowNanos)
              + (held ? (double) inflow.waiting() / sharers / Pulse.SECONDS_COVERED : 0);
      return held || nowNanos - askedNanos < RECENT_NANOS ? Math.max(taken, rate * size) : taken;
    }
  }

  long waitedNanos(long nowNanos) {
    boolean held = isHeld.getAsBoolean() && inflow.waiting() > 0;
    synchronized (this) {
      return held
          ? waitedNanos + nowNanos - askedNanos
          : nowNanos - askedNanos < RECENT_NANOS ? waitedNanos : 0;
    }
  }
}
