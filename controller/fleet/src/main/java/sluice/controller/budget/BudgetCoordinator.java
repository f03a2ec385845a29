package sluice.controller.budget;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import sluice.controller.control.ControlMessage;
import sluice.controller.control.ControlSender;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.FleetSettings;

/**
 * Divides one budget among the agents that share it, each key by itself.
 *
 * <p>The shares in use never add up to more than the budget, whichever messages are lost. A share
 * is raised only by what other members have confirmed that they gave up. A member whose lease may
 * have ended will return to its safe share, so that much is kept for it.
 */
final class BudgetCoordinator {
  /** The most keys that are divided at once. The others keep their safe shares meanwhile. */
  static final int MOST_KEYS = 500;

  /** A smaller change of a rate is not worth a message. */
  private static final double NOTABLE_CHANGE = 0.02;

  /** A silent member's messages in flight are taken to be done after this long. */
  private static final long LONGEST_WORK_NANOS = MINUTES.toNanos(1);

  private final Map<String, MemberAccount> accounts = new LinkedHashMap<>();
  private final long startNanos;
  private FleetBudget budget;

  BudgetCoordinator(FleetBudget budget, long nowNanos) {
    this.budget = budget;
    this.startNanos = nowNanos;
    for (String member : budget.members.keySet()) {
      accounts.put(
          member, new MemberAccount(member, budget.safeShare(member), budget.leastShare(member)));
    }
  }

  /** Takes the budget as a reload has given it, unless its members or their weights differ. */
  boolean follows(FleetBudget reloaded) {
    if (reloaded != budget && reloaded.members.equals(budget.members)) {
      budget = reloaded;
    }
    return reloaded == budget;
  }

  void onDemand(ControlMessage message, FleetSettings fleet, String ownRun, long nowNanos) {
    MemberAccount account = accounts.get(message.from);
    if (account != null) {
      account.onDemand(message, Demand.of(message), ownRun, leaseNanos(fleet), nowNanos);
    }
  }

  /** Computes the shares, and sends a grant to each member that has asked or is affected. */
  void divide(FleetSettings fleet, ControlSender sender, long nowNanos) {
    long leaseNanos = leaseNanos(fleet);
    List<MemberAccount> leased = new ArrayList<>();
    List<MemberAccount> others = new ArrayList<>();
    boolean knowsAllLeases = true;
    for (MemberAccount account : accounts.values()) {
      (account.isLeased(nowNanos, fleet.periodNanos) ? leased : others).add(account);
      // One that was not heard yet may hold a lease from before this coordinator started.
      knowsAllLeases &= account.wasHeard || nowNanos - startNanos > leaseNanos;
      if (nowNanos - account.heardNanos
          > leaseNanos + (budget.rate == null ? LONGEST_WORK_NANOS : 0)) {
        account.shares.clear();
      }
    }
    long turn = (nowNanos - startNanos) / fleet.periodNanos;
    for (String key : keysToDivide(turn)) {
      approach(key, targets(key, leased, others, turn), knowsAllLeases, nowNanos);
    }
    for (MemberAccount account : accounts.values()) {
      if (account.isOwedGrant && account.wasHeard) {
        sender.send(fleet, account.name, account.grant(budget.id).records());
      }
    }
  }

  /** The keys that are divided already, and as many more as fit of those that need it. */
  private Set<String> keysToDivide(long turn) {
    Set<String> keys = new HashSet<>();
    List<MemberAccount> inTurn = new ArrayList<>(accounts.values());
    Collections.rotate(inTurn, (int) (turn % inTurn.size()));
    for (MemberAccount account : inTurn) {
      account.shares.forEach(
          (key, share) -> {
            if (!share.isAt(account.safe)) {
              keys.add(key);
            }
          });
    }
    for (MemberAccount account : inTurn) {
      account.shares.forEach(
          (key, share) -> {
            if (share.wanted > account.safe && keys.size() < MOST_KEYS) {
              keys.add(key);
            }
          });
    }
    return keys;
  }

  /** The share that each member should have. Those without a lease come first. */
  private Map<MemberAccount, Long> targets(
      String key, List<MemberAccount> leased, List<MemberAccount> others, long turn) {
    Map<MemberAccount, Long> targets = new LinkedHashMap<>();
    long toDivide = budget.parts;
    for (MemberAccount account : others) {
      targets.put(account, account.safe);
      toDivide -= Math.max(account.safe, account.ceiling(key));
    }
    if (toDivide >= leased.stream().mapToLong(account -> account.safe).sum()
        && leased.stream().allMatch(account -> account.wanted(key) <= account.safe)) {
      leased.forEach(account -> targets.put(account, account.safe));
    } else {
      long[] shares =
          MaxMinFairness.of(
              Math.max(0, toDivide),
              leased.stream().mapToLong(account -> account.wanted(key)).toArray(),
              leased.stream()
                  .mapToDouble(account -> budget.members.getOrDefault(account.name, 1.0))
                  .toArray(),
              turn);
      for (int i = 0; i < shares.length; i++) {
        targets.put(leased.get(i), Math.max(leased.get(i).least, shares[i]));
      }
    }
    return targets;
  }

  /** Cuts the shares that are above their targets, and raises the others by what is free. */
  private void approach(
      String key, Map<MemberAccount, Long> targets, boolean mayRaise, long nowNanos) {
    long free = budget.parts;
    long neededAfterNotableChanges = 0;
    for (Map.Entry<MemberAccount, Long> each : targets.entrySet()) {
      MemberAccount account = each.getKey();
      free -= account.ceiling(key);
      neededAfterNotableChanges +=
          isNotable(account, key, each.getValue()) ? each.getValue() : account.granted(key);
    }
    for (Map.Entry<MemberAccount, Long> each : targets.entrySet()) {
      MemberAccount account = each.getKey();
      long target = each.getValue();
      long granted = account.granted(key);
      if (isNotable(account, key, target)
          || (target < granted && neededAfterNotableChanges > budget.parts)) {
        long ceiling = account.ceiling(key);
        long next = Math.min(target, ceiling + (mayRaise ? Math.max(0, free) : 0));
        free -= Math.max(0, next - ceiling);
        if (next != granted) {
          account.change(key, next, nowNanos);
        }
      }
    }
  }

  /** The time after which a lease has surely ended. */
  private static long leaseNanos(FleetSettings fleet) {
    return (long) ((BudgetLease.LEASE_PERIODS + 0.5) * (double) fleet.periodNanos);
  }

  private boolean isNotable(MemberAccount account, String key, long target) {
    long granted = account.granted(key);
    return budget.rate == null
        || target == account.safe
        || (double) Math.abs(target - granted) > NOTABLE_CHANGE * (double) granted;
  }
}
