package sluice.controller.budget;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import sluice.controller.control.ControlMessage;
import sluice.controller.control.ControlSender;
import sluice.controller.loop.Adjustment;
import sluice.enforcement.EnforcementPoint;
import sluice.enforcement.Enforcer;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.schedule.BudgetShare;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.FleetSettings;

/**
 * Runs one agent's part in all shared bandwidth budgets, both as a member and as a coordinator. One
 * thread makes all calls.
 */
public final class BudgetParticipant {
  /** Demands that come close together are answered together. */
  private static final int DIVISIONS_A_PERIOD = 5;

  private final Enforcer enforcer;
  private final ControlSender sender;
  private final Consumer<Adjustment> listener;
  private final Map<String, BudgetLease> leases = new LinkedHashMap<>();
  private final Map<String, BudgetCoordinator> coordinators = new HashMap<>();
  private boolean asked;
  private long dividedNanos;

  public BudgetParticipant(Enforcer enforcer, ControlSender sender, Consumer<Adjustment> listener) {
    this.enforcer = enforcer;
    this.sender = sender;
    this.listener = listener;
    dividedNanos = enforcer.clock.getAsLong();
  }

  /**
   * Ends a period, and renews each lease. The metrics registry must have been brought up to date
   * just before.
   */
  public void renew(FleetSettings fleet) {
    Map<String, BudgetShare> shares = enforcer.budgetShares();
    leases.keySet().retainAll(shares.keySet());
    coordinators.keySet().removeIf(limiterName -> fleet.budget(limiterName) == null);
    for (FleetBudget budget : fleet.budgets) {
      BudgetShare share = shares.get(budget.limiterName);
      if (share != null) {
        leases
            .compute(
                budget.limiterName,
                (limiterName, known) ->
                    known != null && known.isFor(share) ? known : new BudgetLease(share, listener))
            .renew(fleet, budget, sender, bytesThrough(budget.limiterName));
      }
    }
  }

  /** Whether the policy file allows the sender to send this demand or grant to this agent. */
  public boolean isEntitled(ControlMessage message, FleetSettings fleet) {
    FleetBudget budget = fleet.budget(message.subject().text("budget"));
    boolean asks = message.subject().kind.equals(BudgetLease.DEMAND);
    return budget != null
        && message.to.equals(sender.node)
        && budget.coordinator.equals(asks ? message.to : message.from)
        && budget.members.containsKey(asks ? message.from : message.to);
  }

  /**
   * Handles a demand or a grant that has passed {@link #isEntitled}. Returns false if it is stale.
   */
  public boolean onMessage(ControlMessage message, FleetSettings fleet, long nowNanos) {
    FleetBudget budget = requireNonNull(fleet.budget(message.subject().text("budget")));
    if (message.subject().kind.equals(BudgetLease.DEMAND)) {
      coordinators
          .computeIfAbsent(budget.limiterName, unused -> new BudgetCoordinator())
          .onDemand(message, nowNanos);
      asked = true;
      return true;
    }
    BudgetLease lease = leases.get(budget.limiterName);
    return lease == null || lease.onGrant(message.subject(), fleet, budget, sender);
  }

  /**
   * Answers the demands if that is due. Returns the nanoseconds until it is, or {@link
   * Long#MAX_VALUE}.
   */
  public long answer(FleetSettings fleet, long nowNanos) {
    long left = dividedNanos + fleet.periodNanos / DIVISIONS_A_PERIOD - nowNanos;
    if (!asked || left > 0) {
      return asked ? left : Long.MAX_VALUE;
    }
    asked = false;
    dividedNanos = nowNanos;
    for (FleetBudget budget : fleet.budgets) {
      BudgetCoordinator coordinator = coordinators.get(budget.limiterName);
      if (coordinator != null && budget.coordinator.equals(sender.node)) {
        coordinator.divide(fleet, budget, sender, nowNanos);
      }
    }
    return Long.MAX_VALUE;
  }

  /** The leases, by the name of the link or capacity that each is for. */
  public Map<String, BudgetLease> leases() {
    return Collections.unmodifiableMap(leases);
  }

  /** Ends every lease, so that each rate falls back to its safe share. */
  public void endLeases(FleetSettings fleet) {
    for (FleetBudget budget : fleet.budgets) {
      BudgetLease lease = leases.remove(budget.limiterName);
      if (lease != null && budget.members.containsKey(sender.node)) {
        lease.end(budget.safeShare(sender.node));
      }
    }
  }

  /**
   * The bytes that have passed a link or capacity. Those of a link also count toward the dispatch
   * capacity.
   */
  private long bytesThrough(String limiterName) {
    boolean allDispatch = limiterName.equals(EnforcementPoint.DISPATCH.reportName());
    boolean inward =
        limiterName.equals(EnforcementPoint.SEND.reportName())
            || limiterName.equals(EnforcementPoint.INGRESS.reportName());
    JvmRole side =
        limiterName.equals(EnforcementPoint.SEND.reportName())
            ? JvmRole.APPLICATION
            : JvmRole.BROKER;
    return enforcer.metrics.classes().stream()
        .filter(
            volume ->
                volume.side == side
                    && (allDispatch || inward || volume.subject.link.equals(limiterName)))
        .mapToLong(volume -> inward ? volume.sentBytes : volume.deliveredBytes)
        .sum();
  }
}
