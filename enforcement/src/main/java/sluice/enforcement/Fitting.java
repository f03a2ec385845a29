package sluice.enforcement;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.demand.Demand;
import sluice.enforcement.demand.Fit;
import sluice.policy.model.Policy;

/**
 * Gets one flow's messages shaped, and tells what it is offered. The lock that guards its gate
 * guards it.
 */
final class Fitting {
  /**
   * A message is not dropped while it is being shaped, nor just afterwards; or under load none
   * would ever get out.
   */
  private static final long SHAPING_REPRIEVE_NANOS = SECONDS.toNanos(6);

  private static final long SHAPED_REPRIEVE_NANOS = MILLISECONDS.toNanos(50);

  private final Enforcer enforcer;
  private final BooleanSupplier isHeld;
  private final Runnable wake;
  private volatile @Nullable Demand demand;
  private @Nullable Waitlist line;
  private @Nullable Policy fitFor;
  private Fit fit = new Fit(0);

  /** A message keeps its version while it waits for the turn that it asked for. */
  private long stampInHand;

  private int versionInHand = -1;
  private @Nullable Choice choiceInHand;

  Fitting(Enforcer enforcer, BooleanSupplier isHeld, Runnable wake) {
    this.enforcer = enforcer;
    this.isHeld = isHeld;
    this.wake = wake;
  }

  void asks(Waitlist from, Router router, Choice choice, Delivery message) {
    Demand own = demand;
    if (own == null || line != from) {
      close();
      own = new Demand(from.inflow, isHeld);
      line = from;
      demand = own;
      enforcer.demands.add(own);
    }
    own.asks(
        router.linkName(),
        choice.route,
        from.waitedNanos(router.address, message.stamp()),
        enforcer.nowNanos());
  }

  void sent(Delivery message, long bytes) {
    Demand own = demand;
    if (own != null) {
      own.sent(message.wireBytes(), bytes, enforcer.nowNanos());
    }
  }

  /**
   * What the message takes in the version that will go; or {@link Delivery#BEING_SHAPED}, and then
   * a wake follows.
   */
  long shapedBytes(Policy policy, Choice choice, Delivery message) {
    int versions = requireNonNull(policy.shape).size();
    Demand own = demand;
    if (versions == 1 || own == null) {
      return bytesOf(policy, 0, choice, message);
    }
    if (fitFor != policy) {
      fitFor = policy;
      fit = new Fit(versions);
    }
    if (versionInHand < 0 || stampInHand != message.stamp() || choiceInHand != choice) {
      long now = enforcer.nowNanos();
      double budget =
          Fit.budget(
              enforcer.demands,
              own,
              enforcer.scheduling(),
              Math.max(0, message.backlog() - 1),
              now);
      versionInHand =
          fit.choose(
              own,
              budget,
              message.wireBytes(),
              version -> bytesOf(policy, version, choice, message),
              now);
      stampInHand = message.stamp();
      choiceInHand = choice;
      for (int i = 0; versionInHand > 0 && i < choice.router.bottlenecks.length; i++) {
        choice.router.bottlenecks[i].pinch();
      }
    }
    return versionInHand < 0
        ? Delivery.BEING_SHAPED
        : bytesOf(policy, versionInHand, choice, message);
  }

  /** Any thread may call. */
  void close() {
    Demand own = demand;
    if (own != null) {
      enforcer.demands.remove(own);
    }
  }

  private long bytesOf(Policy policy, int version, Choice choice, Delivery message) {
    long bytes = message.shapedBytes(policy, version, choice.importance);
    if (bytes == Delivery.BEING_SHAPED) {
      Waitlist from = message.waitlist();
      long stamp = message.stamp();
      reprieve(from, stamp, SHAPING_REPRIEVE_NANOS);
      message.whenShaped(
          () -> {
            reprieve(from, stamp, SHAPED_REPRIEVE_NANOS);
            wake.run();
          });
    }
    return bytes;
  }

  private static void reprieve(@Nullable Waitlist from, long stamp, long nanos) {
    if (from != null) {
      from.reprieve(stamp, nanos);
    }
  }
}
