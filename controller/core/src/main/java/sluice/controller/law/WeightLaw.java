package sluice.controller.law;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Raises the weight of traffic that nears its target, and gives it back slowly. It acts at half the
 * target, so that the target itself holds. Immutable.
 */
public final class WeightLaw {
  public static final long PERIOD_NANOS = MILLISECONDS.toNanos(100);
  public static final WeightLaw AT_REST = new WeightLaw(1, 0, 0, false);

  /** Less important traffic then keeps a trickle. */
  private static final double MOST_BOOST = 1024;

  private static final double GIVING_BACK = 0.98;
  private static final double ALLOWED = 0.01;

  /** Five seconds. */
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
   * Takes the messages of one period: those that waited at most half the target, those that met it,
   * and the rest.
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
