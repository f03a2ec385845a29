package sluice.controller.law;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * The control law for a latency {@code target}: it raises the scheduling weight of traffic that
 * nears its target, and lowers it again slowly. It acts at half the target, so that the target
 * itself holds. Immutable.
 */
public final class WeightLaw {
  public static final long PERIOD_NANOS = MILLISECONDS.toNanos(100);
  public static final WeightLaw AT_REST = new WeightLaw(1, 0, 0, false);

  /** The highest boost, which still leaves less important traffic a trickle. */
  private static final double MOST_BOOST = 1024;

  private static final double GIVING_BACK = 0.98;
  private static final double ALLOWED = 0.01;

  /** The periods after which a target counts as out of reach, or as recovered: five seconds. */
  private static final int PATIENCE = 50;

  /** The factor on its weight. */
  public final double boost;

  public final boolean outOfReach;

  /** The periods since the last miss. */
  private final int met;

  /** The periods since it began to miss at the most boost, unless it has recovered since. */
  private final int helpless;

  private WeightLaw(double boost, int met, int helpless, boolean outOfReach) {
    this.boost = boost;
    this.met = met;
    this.helpless = helpless;
    this.outOfReach = outOfReach;
  }

  public boolean isAtRest() {
    return boost == 1 && !outOfReach;
  }

  /**
   * Returns the state after one more period. The arguments count its messages: those that waited at
   * most half the target, the others that met the target, and those that missed it.
   */
  public WeightLaw after(long early, long close, long late) {
    double allowed = ALLOWED * (double) (early + close + late);
    if ((double) late > allowed) {
      int since = boost == MOST_BOOST || helpless > 0 ? helpless + 1 : 0;
      return new WeightLaw(
          Math.min(MOST_BOOST, 4 * boost),
          0,
          Math.min(PATIENCE, since),
          outOfReach || since >= PATIENCE);
    }
    double next =
        (double) (close + late) > allowed
            ? Math.min(MOST_BOOST, 2 * boost)
            : Math.max(1, GIVING_BACK * boost);
    boolean recovered = met + 1 >= PATIENCE;
    return new WeightLaw(
        next,
        Math.min(PATIENCE, met + 1),
        recovered || helpless == 0 ? 0 : helpless + 1,
        outOfReach && !recovered);
  }
}
