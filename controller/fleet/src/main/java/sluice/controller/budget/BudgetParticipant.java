package sluice.controller.budget;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import sluice.controller.control.ControlMessage;
import sluice.controller.control.ControlSender;
import sluice.controller.loop.Adjustment;
import sluice.enforcement.Enforcer;
import sluice.enforcement.share.BudgetShare;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.FleetSettings;

/**
 * Runs one agent's part in all budgets of its fleet, both as a member and as a coordinator. One
 * thread makes all calls.
 */
public final class BudgetParticipant {
  /** Within a period, changes are told at most this often, and those in between together. */
  private static final long SPACING_NANOS = MILLISECONDS.toNanos(50);

  private final Enforcer enforcer;
  private final ControlSender sender;
  private final Consumer<Adjustment> listener;
  private final Map<String, BudgetLease> leases = new LinkedHashMap<>();
  private final Map<String, BudgetCoordinator> coordinators = new HashMap<>();

  /** The coordinators that have a demand to answer. */
  private final Map<String, BudgetCoordinator> asked = new HashMap<>();

  private long lookedNanos;
  private long dividedNanos;

  public BudgetParticipant(Enforcer enforcer, ControlSender sender, Consumer<Adjustment> listener) {
    this.enforcer = enforcer;
    this.sender = sender;
    this.listener = listener;
    dividedNanos = enforcer.clock.getAsLong();
    lookedNanos = dividedNanos;
  }

  /** Ends a period, and renews each lease. */
  public void renew(FleetSettings fleet) {
    Map<String, BudgetShare> shares = enforcer.budgetShares();
    leases.keySet().retainAll(shares.keySet());
    coordinators
        .keySet()
        .removeIf(
            id -> {
              FleetBudget budget = fleet.budget(id);
              return budget == null || !budget.coordinator.equals(sender.node);
            });
    for (FleetBudget budget : fleet.budgets) {
      BudgetShare share = shares.get(budget.id);
      if (share != null) {
        leases
            .compute(
                budget.id,
                (id, known) ->
                    known != null && known.isFor(share)
                        ? known
                        : new BudgetLease(budget, share, sender, listener))
            .renew(fleet, budget);
      }
    }
  }

  /** Whether the policy file allows the sender to send this demand or grant to this agent. */
  public boolean isEntitled(ControlMessage message, FleetSettings fleet) {
    FleetBudget budget = fleet.budget(message.subject().text("budget"));
    boolean asks = message.subject().kind.equals(Demand.KIND);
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
    if (message.subject().kind.equals(Demand.KIND)) {
      BudgetCoordinator coordinator =
          coordinators.compute(
              budget.id,
              (id, known) ->
                  known != null && known.follows(budget)
                      ? known
                      : new BudgetCoordinator(budget, nowNanos));
      coordinator.onDemand(message, fleet, sender.run, nowNanos);
      asked.put(budget.id, coordinator);
      return true;
    }
    BudgetLease lease = leases.get(budget.id);
    return lease == null || lease.onGrant(message, fleet);
  }

  /**
   * Tells coordinators of changes, and answers demands, as far as that is due. Returns the
   * nanoseconds until more is, or {@link Long#MAX_VALUE}.
   */
  public long step(FleetSettings fleet, long nowNanos) {
    if (nowNanos - lookedNanos >= SPACING_NANOS) {
      for (BudgetLease lease : leases.values()) {
        if (lease.isChanging()) {
          lookedNanos = nowNanos;
          lease.sendIfChanged(fleet);
        }
      }
    }
    if (!asked.isEmpty() && nowNanos - dividedNanos >= SPACING_NANOS) {
      dividedNanos = nowNanos;
      asked.values().forEach(coordinator -> coordinator.divide(fleet, sender, nowNanos));
      asked.clear();
    }
    return Math.min(
        asked.isEmpty() ? Long.MAX_VALUE : dividedNanos + SPACING_NANOS - nowNanos,
        leases.values().stream().anyMatch(BudgetLease::isChanging)
            ? Math.max(0, lookedNanos + SPACING_NANOS - nowNanos)
            : Long.MAX_VALUE);
  }

  public Collection<BudgetLease> leases() {
    return Collections.unmodifiableCollection(leases.values());
  }

  /** Ends every lease, so that each share falls back to the safe one. */
  public void endLeases() {
    leases.values().forEach(BudgetLease::end);
    leases.clear();
  }
}
