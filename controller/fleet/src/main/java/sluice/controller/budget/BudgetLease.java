package sluice.controller.budget;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import sluice.controller.control.ControlMessage;
import sluice.controller.control.ControlSender;
import sluice.controller.loop.Adjustment;
import sluice.enforcement.share.BudgetShare;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.FleetSettings;

/**
 * One agent's time-limited right to its shares of a budget. The lease runs from the demand that a
 * grant answers, by the member's own clock, so a late grant cannot prolong it.
 *
 * <p>When it ends, shares above the safe one fall at once. Those below it rise only after every
 * lease that was granted out of them has ended too.
 */
public final class BudgetLease {
  static final double LEASE_PERIODS = 3.5;
  private static final double PERIODS_TO_SAFE_SHARE = 2 * LEASE_PERIODS + 1;

  /** Leaves room in a demand for the keys that a grant adds. */
  private static final int MOST_KEYS = Demand.MOST_KEYS - BudgetCoordinator.MOST_KEYS;

  private static final double NOTABLE_CHANGE = 0.2;

  private final BudgetShare share;
  private final ControlSender sender;
  private final Consumer<Adjustment> listener;
  private final Map<String, KeyUsage> usages = new HashMap<>();
  private FleetBudget budget;
  private Demand lastSent = new Demand("", "", 0, 0);

  // Of the last grant that was applied.
  private String grantRun = "";
  private long grantRevision;
  private double askedMillis = Double.NEGATIVE_INFINITY;

  private boolean held;

  /** Whether the coordinator waits to hear that a grant was applied. */
  private boolean owesConfirmation;

  /** Whether more keys wait than a demand can name. */
  private boolean isCrowded;

  private long reportedShare;

  BudgetLease(
      FleetBudget budget, BudgetShare share, ControlSender sender, Consumer<Adjustment> listener) {
    this.budget = budget;
    this.share = share;
    this.sender = sender;
    this.listener = listener;
    reportedShare = share.safe;
    share.keys().stream()
        .filter(key -> share.inFlight(key) > share.safe)
        .limit(MOST_KEYS)
        .forEach(this::follow); // These are from before an edit of the limit.
  }

  /** Ends a period, and sends the coordinator this member's demand. */
  void renew(FleetSettings fleet, FleetBudget reloaded) {
    budget = reloaded;
    long now = sender.nowMillis();
    long periodMillis = NANOSECONDS.toMillis(fleet.periodNanos);
    // This is looked at only as each period ends, so the lease is given up to one period early.
    if (held && (double) now - askedMillis > (LEASE_PERIODS - 1) * (double) periodMillis) {
      held = false;
      Map<String, Long> below = new HashMap<>(share.granted());
      below.values().removeIf(parts -> parts > share.safe);
      apply(below, "the keeper is silent");
    }
    if ((double) now - askedMillis >= PERIODS_TO_SAFE_SHARE * (double) periodMillis
        && !share.granted().isEmpty()) {
      apply(Collections.emptyMap(), "the keeper is silent, so this is the safe share");
    }
    if (!budget.hasManyKeys()) {
      share.keys().forEach(this::follow);
    }
    look();
    usages.values().forEach(usage -> usage.endPeriod(now, periodMillis));
    send(fleet, demand(fleet));
  }

  /** Whether {@link #sendIfChanged} has anything to look at. */
  boolean isChanging() {
    return owesConfirmation
        || share.hasWaited()
        || usages.values().stream().anyMatch(KeyUsage::isChanging)
        || hasFinishedWork();
  }

  /** Sends a demand within a period, if the coordinator can act on what has changed. */
  void sendIfChanged(FleetSettings fleet) {
    look();
    Demand demand = demand(fleet);
    if (owesConfirmation
        || hasFinishedWork()
        || !saturatedKeys(demand).equals(saturatedKeys(lastSent))
        || (isCrowded && !demand.wants.equals(lastSent.wants))) {
      send(fleet, demand);
    }
  }

  /**
   * Applies a grant, or returns false if it is stale. Throws IllegalArgumentException, with nothing
   * changed, if it is malformed.
   */
  boolean onGrant(ControlMessage message, FleetSettings fleet) {
    Grant grant = Grant.of(message);
    if (grant.shares.values().stream().anyMatch(parts -> parts > budget.parts)) {
      throw new IllegalArgumentException("it grants more than the budget");
    }
    long age = sender.nowMillis() - grant.askedMillis;
    if (!grant.run.equals(sender.run)
        || age < 0
        || (double) age > (LEASE_PERIODS - 1) * (double) NANOSECONDS.toMillis(fleet.periodNanos)) {
      return false;
    }
    grant.shares.replaceAll((key, parts) -> Math.max(parts, budget.leastShare(sender.node)));
    Set<String> keys = new HashSet<>(share.granted().keySet());
    keys.addAll(grant.shares.keySet());
    owesConfirmation |=
        !held
            || keys.stream()
                .anyMatch(key -> grant.shares.getOrDefault(key, share.safe) < share.shareOf(key));
    held = true;
    askedMillis = (double) grant.askedMillis;
    grantRun = message.run;
    grantRevision = grant.revision;
    keys.forEach(this::follow);
    apply(grant.shares, "granted by " + budget.coordinator);
    return true;
  }

  /** Falls back to the safe share, when no more grants will come. */
  void end() {
    held = false;
    share.grant(Collections.emptyMap());
  }

  boolean isFor(BudgetShare other) {
    return share == other;
  }

  public FleetBudget budget() {
    return budget;
  }

  /** Whether it has nothing at all, since the coordinator is not heard and its safe share is 0. */
  public boolean isStopped() {
    return !held && share.safe == 0;
  }

  public boolean isHeld() {
    return held;
  }

  /** The share of its busiest key, in the budget's own unit; the safe share if none is in use. */
  public double amount() {
    return budget.amountOf(
        (double) usages.keySet().stream().mapToLong(share::shareOf).max().orElse(share.safe));
  }

  /** What its busiest key used in the last period, in the budget's own unit. */
  public double used() {
    return budget.amountOf(
        usages.values().stream().mapToDouble(KeyUsage::lastPeriod).max().orElse(0));
  }

  /** How many keys have another share than the safe one. */
  public int dividedKeys() {
    return share.granted().size();
  }

  private void follow(String key) {
    usages.computeIfAbsent(
        key, unused -> new KeyUsage(share, key, budget.rate != null, sender.nowMillis()));
  }

  /** Takes a reading of each key that is followed, and follows the keys that have begun to wait. */
  private void look() {
    Set<String> waited = new HashSet<>();
    int room = MOST_KEYS - usages.size();
    share.takeWaited(key -> (usages.containsKey(key) || waited.size() < room) && waited.add(key));
    waited.forEach(this::follow);
    isCrowded = usages.size() >= MOST_KEYS;
    for (Map.Entry<String, KeyUsage> each : usages.entrySet()) {
      if (isCrowded) {
        each.getValue().forgetPast();
      }
      each.getValue().look(waited.contains(each.getKey()));
    }
    usages
        .entrySet()
        .removeIf(
            each ->
                budget.hasManyKeys()
                    && !each.getValue().isChanging()
                    && !share.granted().containsKey(each.getKey()));
  }

  private Demand demand(FleetSettings fleet) {
    long now = sender.nowMillis();
    Demand demand = new Demand(budget.id, grantRun, grantRevision, (double) now - askedMillis);
    usages.forEach(
        (key, usage) -> {
          demand.has.put(key, usage.has());
          long wants = usage.wants(now, NANOSECONDS.toMillis(fleet.periodNanos));
          demand.wants.put(key, usage.isSaturated() ? wants : Math.min(wants, budget.parts));
        });
    return demand;
  }

  /** Whether places that were reported in use beyond a share have come free. */
  private boolean hasFinishedWork() {
    return budget.rate == null
        && held
        && lastSent.has.entrySet().stream()
            .anyMatch(
                each ->
                    each.getValue()
                        > Math.max(share.shareOf(each.getKey()), share.inFlight(each.getKey())));
  }

  private static Set<String> saturatedKeys(Demand demand) {
    Set<String> keys = new HashSet<>(demand.wants.keySet());
    keys.removeIf(key -> demand.wants.getOrDefault(key, 0L) != Demand.ALL);
    return keys;
  }

  private void send(FleetSettings fleet, Demand demand) {
    owesConfirmation = false;
    lastSent = demand;
    sender.send(fleet, budget.coordinator, demand.records());
  }

  private void apply(Map<String, Long> shares, String reason) {
    share.grant(shares);
    long next = share.shareOf(BudgetShare.ONLY_KEY);
    if (budget.policy == null
        && (!held
            || (double) Math.abs(next - reportedShare) > NOTABLE_CHANGE * (double) reportedShare)) {
      reportedShare = next;
      listener.accept(
          new Adjustment(Adjustment.Type.SLICE, budget.id, budget.amountOf((double) next), reason)
              .from("used-B/s", used())
              .from("budget-B/s", budget.amountOf((double) budget.parts)));
    }
  }
}
