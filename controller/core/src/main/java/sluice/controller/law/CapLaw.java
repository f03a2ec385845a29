package sluice.controller.law;

import org.jspecify.annotations.Nullable;
import sluice.policy.model.AdaptiveCapSettings;

/**
 * The control law for a subscriber cap: it finds the most subscribers that can each get the target
 * rate. Their rate falls with the inverse of their number, so it models the <em>strain</em>
 * instead: the load that the broker would have if each got the target. That is linear in their
 * number, also while the broker has capacity to spare, and 1 at the best cap. Immutable.
 */
public final class CapLaw {
  /** Only from this load on is a low rate caused by the broker, rather than by the producers. */
  private static final double SATURATED = 0.95;

  /** Below this load, the broker has capacity to spare whatever the rate. */
  private static final double LIGHT_LOAD = 0.8;

  private static final double PROPORTIONAL = 0.8;
  private static final double INTEGRAL = 0.15;

  /** The integral's bound, as a fraction of the subscribers. */
  private static final double MOST_TRIM = 0.15;

  /** A larger error is a step, which the proportional part takes care of. */
  private static final double NEAR = 0.25;

  private static final double MISS = 0.1;
  private static final int MISSES_BEFORE_RETUNING = 4;

  private final AdaptiveCapSettings control;
  private final int max;
  private double cap;
  private String reason = "";
  private @Nullable ArxModel model;

  /** The model's unit of input, in subscribers. */
  private double unit = 1;

  private double strain;
  private double trim;
  private int misses;
  private boolean retuned;

  /** Starts from {@code cap}, the cap in force. */
  public CapLaw(AdaptiveCapSettings control, int max, int cap) {
    this.control = control;
    this.max = max;
    this.cap = cap;
  }

  public int cap() {
    return (int) Math.round(cap);
  }

  public String reason() {
    return reason;
  }

  /** Whether the latest period made it start its model again. */
  public boolean retuned() {
    return retuned;
  }

  /** The subscribers that the broker can serve at the target, by the model; NaN without one. */
  public double served() {
    return model == null ? Double.NaN : unit / model.gain();
  }

  /**
   * Returns the state after one more period.
   *
   * @param subscribers how many subscribers there were on average
   * @param rate the messages a second that each got
   * @param load the fraction in use of the busiest resource
   */
  public CapLaw after(double subscribers, double rate, double load) {
    CapLaw next = copy();
    if (subscribers >= 0.5 && rate > 0 && load > 0) {
      next.decide(subscribers, rate, load);
    } else if (load < LIGHT_LOAD) {
      next.relax(max);
    }
    next.cap = Math.max(control.min, Math.min(max, next.cap));
    return next;
  }

  private void decide(double subscribers, double rate, double load) {
    double now = load * control.target / rate;
    if (now > 1 && load < SATURATED) {
      relax(load < LIGHT_LOAD ? subscribers * (SATURATED + LIGHT_LOAD) / 2 / load : cap);
      return;
    }
    // While subscribers have yet to leave or to come, the cap is not what causes the error.
    boolean binds = Math.abs(subscribers - cap) <= 1 + MISS * cap;
    learn(subscribers, now, binds);
    // A model that has just predicted badly can have any gain.
    double serves = Math.max(subscribers / now / 2, Math.min(2 * subscribers / now, served()));
    double error = (1 - now) * serves;
    double wanted = subscribers + PROPORTIONAL * error + trim * serves;
    if (control.integrates
        && binds
        && Math.abs(1 - now) < NEAR
        && wanted > control.min
        && wanted < max) {
      trim = Math.max(-MOST_TRIM, Math.min(MOST_TRIM, trim + INTEGRAL * (1 - now)));
    }
    cap = wanted;
    reason =
        retuned
            ? "the model has missed repeatedly, and starts again"
            : now > 1 ? "subscribers get less than the target" : "the broker can serve more";
  }

  private void learn(double subscribers, double now, boolean binds) {
    ArxModel known = model;
    // A model can predict the next period well by its lag alone, and still have the wrong gain.
    boolean mispredicted =
        known != null
            && (Math.abs(known.predict(strain, subscribers / unit) / now - 1) > MISS
                || Math.abs(subscribers / served() / now - 1) > NEAR);
    misses =
        mispredicted || (binds && cap < max && cap > control.min && Math.abs(now - 1) > MISS)
            ? misses + 1
            : 0;
    retuned = misses == MISSES_BEFORE_RETUNING;
    if (known == null || retuned) {
      unit = subscribers / now;
      model = ArxModel.withGain(1);
      trim = 0;
      misses = 0;
    } else {
      model = known.after(strain, subscribers / unit, now);
    }
    strain = now;
  }

  /**
   * Raises the cap and discards the model. With idle producers the strain is mostly the broker's
   * own overhead, so nothing can be learnt from it.
   */
  private void relax(double to) {
    cap = Math.max(cap, to);
    model = null;
    trim = 0;
    misses = 0;
    reason = "publishers send less than the target, and the broker has room";
  }

  private CapLaw copy() {
    CapLaw copy = new CapLaw(control, max, 0);
    copy.cap = cap;
    copy.reason = reason;
    copy.model = model;
    copy.unit = unit;
    copy.strain = strain;
    copy.trim = trim;
    copy.misses = misses;
    return copy;
  }
}
