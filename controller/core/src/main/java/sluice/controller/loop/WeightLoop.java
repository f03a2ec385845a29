package sluice.controller.loop;

import static sluice.policy.model.SchedulingSettings.noBoosts;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import sluice.controller.law.WeightLaw;
import sluice.enforcement.Enforcer;
import sluice.enforcement.feedback.LatencyTarget;
import sluice.policy.model.Importance;
import sluice.spi.host.Printable;

/**
 * The control loop for latency targets: it boosts scheduling weights to keep each policy's {@code
 * target}. A boost goes to the late messages' importance and all above, so only less important
 * traffic pays.
 */
final class WeightLoop implements ControlLoop {
  private final Enforcer enforcer;
  private final Consumer<Adjustment> listener;
  private final Map<LatencyTarget, TargetState> states = new HashMap<>();
  private final LoopPeriod period = new LoopPeriod(WeightLaw.PERIOD_NANOS);
  private double[] inForce = noBoosts();

  WeightLoop(Enforcer enforcer, Consumer<Adjustment> listener) {
    this.enforcer = enforcer;
    this.listener = listener;
  }

  @Override
  public long step(long nowNanos) {
    if (!period.isDue(nowNanos)) {
      return period.nanosLeft(nowNanos);
    }
    Set<LatencyTarget> targets = enforcer.targets();
    states.keySet().retainAll(targets);
    double[] steps = noBoosts();
    for (LatencyTarget target : targets) {
      TargetState state = states.computeIfAbsent(target, TargetState::new);
      state.decide();
      steps[state.level] = Math.max(steps[state.level], state.law.boost);
    }
    // Multiplied upwards, or a more important target could take nothing from a boosted one.
    for (int level = 1; level < steps.length; level++) {
      steps[level] *= steps[level - 1];
    }
    enforce(steps);
    return states.values().stream().allMatch(state -> state.law.isAtRest())
        ? NO_WORK
        : period.next(nowNanos);
  }

  @Override
  public void release(long nowNanos) {
    enforce(noBoosts());
    for (LatencyTarget target : enforcer.targets()) {
      target.boost = 1;
      target.outOfReach = false;
    }
  }

  private void enforce(double[] boosts) {
    if (!Arrays.equals(boosts, inForce)) {
      inForce = boosts;
      enforcer.boost(boosts);
    }
  }

  private final class TargetState {
    private final LatencyTarget target;
    WeightLaw law = WeightLaw.AT_REST;
    int level = Importance.HIGHEST;
    private double reportedBoost = 1;
    private long early;
    private long close;
    private long late;

    TargetState(LatencyTarget target) {
      this.target = target;
    }

    void decide() {
      WeightLaw before = law;
      long newEarly = target.early() - early;
      long newClose = target.close() - close;
      long newLate = target.late() - late;
      early += newEarly;
      close += newClose;
      late += newLate;
      level = Math.min(before.isAtRest() ? Importance.HIGHEST : level, target.takeLevel());
      // No steps run while the loop is idle, so the count of early messages may span any length of
      // time. It is left out.
      law = before.after(before.isAtRest() ? 0 : newEarly, newClose, newLate);
      target.boost = law.boost;
      target.outOfReach = law.outOfReach;
      Consumer<Adjustment> withInputs =
          adjustment ->
              listener.accept(
                  adjustment
                      .from("target-ms", (double) target.nanos / 1e6)
                      .from("importance", level)
                      .from("early", (double) newEarly)
                      .from("over-half", (double) newClose)
                      .from("late", (double) newLate));
      if (law.boost > reportedBoost
          || law.boost <= reportedBoost / 2
          || (law.boost == 1 && reportedBoost > 1)) {
        withInputs.accept(
            new Adjustment(
                Adjustment.Type.BOOST,
                target.policy,
                law.boost,
                law.boost > reportedBoost
                    ? "waits near or pass the target"
                    : "the target holds with room"));
        reportedBoost = law.boost;
      }
      if (law.outOfReach != before.outOfReach) {
        withInputs.accept(
            new Adjustment(
                Adjustment.Type.OUT_OF_REACH,
                target.policy,
                law.outOfReach ? 1 : 0,
                "the target of policy "
                    + Printable.quoted(target.policy)
                    + (law.outOfReach
                        ? " is out of reach: less important traffic has nothing left to give"
                        : " holds again")));
      }
    }
  }
}
