package sluice.controller.budget;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import sluice.controller.control.Note;
import sluice.controller.control.Post;
import sluice.controller.loop.Adjustment;
import sluice.enforcement.Checkpoint;
import sluice.enforcement.Enforcer;
import sluice.enforcement.meter.Side;
import sluice.enforcement.schedule.Slice;
import sluice.policy.model.Budget;
import sluice.policy.model.Fleet;

/** One agent's part in all budgets, as member and as keeper. One thread makes all calls. */
public final class Budgets {
  /** Demands that come close together are answered together. */
  private static final int DIVISIONS_A_PERIOD = 5;

  private final Enforcer enforcer;
  private final Post post;
  private final Consumer<Adjustment> tell;
  private final Map<String, Lease> leases = new LinkedHashMap<>();
  private final Map<String, Keeper> keepers = new HashMap<>();
  private boolean asked;
  private long dividedNanos;

  public Budgets(Enforcer enforcer, Post post, Consumer<Adjustment> tell) {
    this.enforcer = enforcer;
    this.post = post;
    this.tell = tell;
    dividedNanos = enforcer.clock.getAsLong();
  }

  /** Ends a period. The ledger must have been settled just before. */
  public void renew(Fleet fleet) {
    Map<String, Slice> slices = enforcer.slices();
    leases.keySet().retainAll(slices.keySet());
    keepers.keySet().removeIf(pipe -> fleet.budget(pipe) == null);
    for (Budget budget : fleet.budgets) {
      Slice slice = slices.get(budget.pipe);
      if (slice != null) {
        leases
            .compute(
                budget.pipe,
                (pipe, known) ->
                    known != null && known.isFor(slice) ? known : new Lease(slice, tell))
            .renew(fleet, budget, post, bytesThrough(budget.pipe));
      }
    }
  }

  /** Whether the file lets the sender say that to this agent. */
  public boolean isEntitled(Note note, Fleet fleet) {
    Budget budget = fleet.budget(note.subject().text("budget"));
    boolean asks = note.subject().kind.equals(Lease.DEMAND);
    return budget != null
        && note.to.equals(post.node)
        && budget.keeper.equals(asks ? note.to : note.from)
        && budget.members.containsKey(asks ? note.from : note.to);
  }

  /** Takes a demand or a grant that is entitled. False if it is stale. */
  public boolean hear(Note note, Fleet fleet, long nowNanos) {
    Budget budget = requireNonNull(fleet.budget(note.subject().text("budget")));
    if (note.subject().kind.equals(Lease.DEMAND)) {
      keepers.computeIfAbsent(budget.pipe, unused -> new Keeper()).hear(note, nowNanos);
      asked = true;
      return true;
    }
    Lease lease = leases.get(budget.pipe);
    return lease == null || lease.hear(note.subject(), fleet, budget, post);
  }

  /**
   * Answers the demands if that is due. Returns the nanoseconds until it is, or {@link
   * Long#MAX_VALUE}.
   */
  public long answer(Fleet fleet, long nowNanos) {
    long left = dividedNanos + fleet.periodNanos / DIVISIONS_A_PERIOD - nowNanos;
    if (!asked || left > 0) {
      return asked ? left : Long.MAX_VALUE;
    }
    asked = false;
    dividedNanos = nowNanos;
    for (Budget budget : fleet.budgets) {
      Keeper keeper = keepers.get(budget.pipe);
      if (keeper != null && budget.keeper.equals(post.node)) {
        keeper.divide(fleet, budget, post, nowNanos);
      }
    }
    return Long.MAX_VALUE;
  }

  /** By the name of the pipe. */
  public Map<String, Lease> leases() {
    return Collections.unmodifiableMap(leases);
  }

  /** Every slice goes back to its safe share. */
  public void letGo(Fleet fleet) {
    for (Budget budget : fleet.budgets) {
      Lease lease = leases.remove(budget.pipe);
      if (lease != null && budget.members.containsKey(post.node)) {
        lease.end(budget.safeShare(post.node));
      }
    }
  }

  /** What goes through a link goes through the capacity too. */
  private long bytesThrough(String pipe) {
    boolean allDispatch = pipe.equals(Checkpoint.DISPATCH.pipe());
    boolean inward = pipe.equals(Checkpoint.SEND.pipe()) || pipe.equals(Checkpoint.INGRESS.pipe());
    Side side = pipe.equals(Checkpoint.SEND.pipe()) ? Side.APPLICATION : Side.BROKER;
    return enforcer.ledger.classes().stream()
        .filter(
            volume ->
                volume.side == side && (allDispatch || inward || volume.subject.pipe.equals(pipe)))
        .mapToLong(volume -> inward ? volume.sentBytes : volume.deliveredBytes)
        .sum();
  }
}
