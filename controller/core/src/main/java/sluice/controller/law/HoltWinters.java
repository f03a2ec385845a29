package sluice.controller.law;

import java.util.Arrays;

/**
 * Forecasts a series by its level, its trend and an additive season. The season counts once a whole
 * one has been seen. Immutable.
 */
public final class HoltWinters {
  private static final double LEVEL_GAIN = 0.3;
  private static final double TREND_GAIN = 0.1;
  private static final double SEASON_GAIN = 0.3;

  /** The most slots in a season. In a longer season, neighbouring steps share a slot. */
  private static final int MOST_SLOTS = 1440;

  private final long stepsPerSeason;
  private final long steps;
  private final double level;
  private final double trend;

  /** The seasonal offsets. During the first season, the values themselves. */
  private final double[] season;

  public HoltWinters(long stepsPerSeason) {
    this(stepsPerSeason, 0, 0, 0, new double[(int) Math.min(MOST_SLOTS, stepsPerSeason)]);
  }

  private HoltWinters(
      long stepsPerSeason, long steps, double level, double trend, double[] season) {
    this.stepsPerSeason = stepsPerSeason;
    this.steps = steps;
    this.level = level;
    this.trend = trend;
    this.season = season;
  }

  public HoltWinters after(double value) {
    double nextLevel =
        steps == 0
            ? value
            : LEVEL_GAIN * (value - offset(steps)) + (1 - LEVEL_GAIN) * (level + trend);
    double nextTrend = steps == 0 ? 0 : TREND_GAIN * (nextLevel - level) + (1 - TREND_GAIN) * trend;
    double[] next = season.clone();
    int slot = slot(steps);
    // A slot that several steps share learns no faster than one that has a step to itself.
    next[slot] =
        steps < stepsPerSeason
            ? value
            : next[slot]
                + SEASON_GAIN
                    * season.length
                    / (double) stepsPerSeason
                    * (value - nextLevel - next[slot]);
    if (steps + 1 != stepsPerSeason) {
      return new HoltWinters(stepsPerSeason, steps + 1, nextLevel, nextTrend, next);
    }
    // What the season has risen from its start to its end is trend.
    double rise = (value - next[0]) / (double) stepsPerSeason;
    Arrays.setAll(
        next, i -> next[i] + rise * (double) stepsPerSeason * (next.length - 1 - i) / next.length);
    double mean = Arrays.stream(next).average().orElse(0);
    Arrays.setAll(next, i -> next[i] - mean);
    return new HoltWinters(stepsPerSeason, steps + 1, mean, rise, next);
  }

  /** The highest value that is expected within so many steps. */
  public double peakWithin(long ahead) {
    double peak = 0;
    for (long step = ahead; step > 0; step -= Math.max(1, ahead / MOST_SLOTS)) {
      peak = Math.max(peak, level + (double) step * trend + offset(steps - 1 + step));
    }
    return peak;
  }

  private double offset(long step) {
    return steps < stepsPerSeason ? 0 : season[slot(step)];
  }

  private int slot(long step) {
    return (int) (step % stepsPerSeason * season.length / stepsPerSeason);
  }
}
