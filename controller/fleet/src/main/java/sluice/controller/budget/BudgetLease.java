package sluice.controller.budget;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.Collections;
import java.util.function.Consumer;
import sluice.controller.control.ControlRecord;
import sluice.controller.control.ControlSender;
import sluice.controller.loop.Adjustment;
import sluice.enforcement.schedule.BudgetShare;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.FleetSettings;

/**
 * One agent's time-limited right to its share of a bandwidth budget. The lease runs from the demand
 * that a grant answers, by the member's own clock, so a late grant cannot prolong it.
 */
public final class BudgetLease {
  public static final String DEMAND = "demand";
  static final int PERIODS = 4;

  /**
   * The fraction of its safe share that an idle member keeps, so that its first messages need no
   * grant.
   */
  private static final double LEAST = 0.05;

  private static final double HEADROOM = 1.25;

  /**
   * A member that uses this fraction of its share, and has had to wait, asks for all that it can
   * get.
   */
  private static final double SATURATED = 0.85;

  private static final double NOTABLE_CHANGE = 0.2;

  private final BudgetShare share;
  private final Consumer<Adjustment> listener;
  private double rate;
  private double leastRate;
  private double reportedRate;
  private double used = Double.NaN;
  private long untilMillis;
  private boolean held;
  private long bytesBefore = -1;
  private long waitsBefore;
  private long beforeMillis;

  public BudgetLease(BudgetShare share, Consumer<Adjustment> listener) {
    this.share = share;
    this.listener = listener;
    rate = share.limiter.perSecond();
    leastRate = rate;
    reportedRate = rate;
  }

  /**
   * Ends a period, and sends the coordinator this member's demand. {@code bytes} is the total that
   * has ever passed.
   */
  public void renew(FleetSettings fleet, FleetBudget budget, ControlSender sender, long bytes) {
    long now = sender.nowMillis();
    double safe = budget.safeShare(sender.node);
    if (held && now >= untilMillis) {
      held = false;
      resize(budget, safe, "the keeper is silent, so this is the safe share");
    }
    used =
        bytesBefore < 0
            ? Double.NaN
            : 1000.0
                * (double) Math.max(0, bytes - bytesBefore)
                / (double) Math.max(1, now - beforeMillis);
    // If traffic still waits, it may be making up for one message that is larger than a period's
    // share.
    boolean saturated =
        share.limiter.isContended()
            || (share.limiter.waits() != waitsBefore && used >= SATURATED * leastRate);
    double wants =
        saturated
            ? Double.POSITIVE_INFINITY
            : Double.isNaN(used) ? safe : Math.max(LEAST * safe, HEADROOM * used);
    bytesBefore = bytes;
    waitsBefore = share.limiter.waits();
    beforeMillis = now;
    leastRate = rate;
    sender.send(
        fleet,
        budget.coordinator,
        Collections.singletonList(
            new ControlRecord(DEMAND)
                .put("budget", budget.limiterName)
                .put("wants", Math.ceil(wants))
                .put("has", Math.floor(rate))
                .put("leased", held)));
  }

  /**
   * Applies a grant, or returns false if it is stale. Throws IllegalArgumentException, with nothing
   * changed, if it is malformed.
   */
  public boolean onGrant(
      ControlRecord grant, FleetSettings fleet, FleetBudget budget, ControlSender sender) {
    double granted = grant.number("rate");
    long askedMillis = (long) grant.number("at");
    // Half a period early, since it is looked at only as each period ends.
    long until =
        askedMillis + NANOSECONDS.toMillis(PERIODS * fleet.periodNanos - fleet.periodNanos / 2);
    if (granted > budget.bytesPerSecond) {
      throw new IllegalArgumentException("it grants more than the budget");
    }
    if (!grant.text("run").equals(sender.run)
        || askedMillis > sender.nowMillis()
        || until <= sender.nowMillis()) {
      return false;
    }
    held = true;
    untilMillis = until;
    resize(
        budget,
        Math.max(LEAST * budget.safeShare(sender.node), granted),
        "granted by " + budget.coordinator);
    return true;
  }

  /** Falls back to the safe share, when no more grants will come. */
  public void end(double safeShare) {
    held = false;
    rate = safeShare;
    share.resize(safeShare);
  }

  public boolean isFor(BudgetShare other) {
    return share == other;
  }

  public boolean isHeld() {
    return held;
  }

  public double bytesPerSecond() {
    return rate;
  }

  /** The bytes a second used in the latest period; NaN before the second period. */
  public double usedPerSecond() {
    return used;
  }

  private void resize(FleetBudget budget, double next, String reason) {
    if (next != rate) {
      share.resize(next);
    }
    rate = next;
    leastRate = Math.min(leastRate, next);
    if (!held || Math.abs(next / reportedRate - 1) > NOTABLE_CHANGE) {
      reportedRate = next;
      listener.accept(
          new Adjustment(Adjustment.Type.SLICE, budget.limiterName, next, reason)
              .from("used-B/s", used)
              .from("budget-B/s", budget.bytesPerSecond));
    }
  }
}
