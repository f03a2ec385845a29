package sluice.controller.budget;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import sluice.controller.control.ControlMessage;
import sluice.controller.control.ControlRecord;
import sluice.controller.control.ControlSender;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.FleetSettings;

/**
 * Divides one bandwidth budget among the agents that share it. A silent member may be cut off and
 * using its safe share, so that much is kept for it. Until its lease has surely ended, its last
 * granted share is kept instead, if that is larger.
 */
public final class BudgetCoordinator {
  public static final String GRANT = "grant";

  private static final double SILENT_AFTER_PERIODS = 2.5;
  private static final double NOTABLE_CHANGE = 0.02;

  private final Map<String, Account> accounts = new HashMap<>();

  /**
   * Records a member's demand. Throws IllegalArgumentException, with nothing changed, if it is
   * malformed.
   */
  public void onDemand(ControlMessage message, long nowNanos) {
    ControlRecord demand = message.subject();
    double wanted = demand.numberOr(Double.POSITIVE_INFINITY, "wants");
    boolean leased = demand.is("leased");
    double has = demand.number("has");
    Account account = accounts.computeIfAbsent(message.from, unused -> new Account());
    account.wanted = wanted;
    account.leased = leased;
    account.has = has;
    account.run = message.run;
    account.atMillis = message.atMillis;
    account.heardNanos = nowNanos;
    account.answered = false;
  }

  /**
   * Computes the shares, and sends a grant to each member that has asked or whose share has
   * changed.
   */
  public void divide(FleetSettings fleet, FleetBudget budget, ControlSender sender, long nowNanos) {
    accounts.keySet().retainAll(budget.members.keySet());
    List<String> present = new ArrayList<>();
    double free = budget.bytesPerSecond;
    for (String member : budget.members.keySet()) {
      Account account = accounts.get(member);
      double silence =
          account == null
              ? Double.POSITIVE_INFINITY
              : (double) (nowNanos - account.heardNanos) / (double) fleet.periodNanos;
      if (silence <= SILENT_AFTER_PERIODS) {
        present.add(member);
      } else {
        free -=
            Math.max(
                budget.safeShare(member),
                account != null && silence <= BudgetLease.PERIODS + 0.5 ? account.granted : 0);
      }
    }
    double[] shares =
        MaxMinFairness.of(
            Math.max(0, free),
            present.stream().mapToDouble(member -> wantOf(member, budget)).toArray(),
            present.stream().mapToDouble(budget::safeShare).toArray());
    compensateForMissedCuts(present, shares, fleet.periodNanos);
    for (int i = 0; i < shares.length; i++) {
      Account account = requireNonNull(accounts.get(present.get(i)));
      boolean changed = Math.abs(shares[i] - account.granted) > NOTABLE_CHANGE * account.granted;
      if (changed) {
        account.changedNanos = nowNanos;
      }
      if (!account.answered || changed) {
        account.answered = true;
        account.granted = shares[i];
        sender.send(
            fleet,
            present.get(i),
            Collections.singletonList(
                new ControlRecord(GRANT)
                    .put("budget", budget.limiterName)
                    .put("rate", Math.floor(shares[i]))
                    .put("run", account.run)
                    .put("at", (double) account.atMillis)));
      }
    }
  }

  /** A member that has missed a cut still uses its old share, so the others get that much less. */
  private void compensateForMissedCuts(List<String> present, double[] shares, long periodNanos) {
    double[] excess = new double[shares.length];
    double others = 0;
    for (int i = 0; i < shares.length; i++) {
      Account account = requireNonNull(accounts.get(present.get(i)));
      boolean missedCut =
          account.leased
              && account.has > (1 + NOTABLE_CHANGE) * account.granted
              && account.heardNanos - account.changedNanos > periodNanos / 2;
      excess[i] = missedCut ? Math.max(0, account.has - shares[i]) : 0;
      others += excess[i] > 0 ? 0 : shares[i];
    }
    double kept = Math.max(0, 1 - Arrays.stream(excess).sum() / Math.max(1, others));
    Arrays.setAll(shares, i -> excess[i] > 0 ? shares[i] : kept * shares[i]);
  }

  /**
   * The rate that a member wants. One that receives no grants uses its safe share, whatever it is
   * granted.
   */
  private double wantOf(String member, FleetBudget budget) {
    Account account = requireNonNull(accounts.get(member));
    return account.leased ? account.wanted : budget.safeShare(member);
  }

  private static final class Account {
    double wanted;
    boolean leased;
    String run = "";
    long atMillis;
    long heardNanos;
    boolean answered;
    double granted;
    long changedNanos;

    /** The share that the member says it has in force. */
    double has;
  }
}
