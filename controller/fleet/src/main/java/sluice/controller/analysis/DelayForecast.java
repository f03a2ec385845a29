package sluice.controller.analysis;

/**
 * Predicts that a delay is about to pass its limit. Two things must hold: the model's level is
 * above an adaptive threshold, so that the rise is no noise, and its forecast reaches the limit.
 *
 * <pre>threshold = EWMA(x) + 3 √EWMA((x - x₋₃)² / 2)</pre>
 *
 * The noise is taken from differences, since a trend would inflate the deviation from the mean.
 */
public final class DelayForecast {
  /** How far ahead it forecasts, in samples. */
  public static final int HORIZON = 15;

  private static final int FITTED = 50;
  private static final int WARM_UP = 10;
  private static final double MEMORY = 50;
  private static final double DEVIATIONS = 3;
  private static final int NOISE_LAG = 3;
  private static final int SIGNS_TO_RAISE = 2;
  private static final int OVER_TO_RAISE = 4;
  private static final int CALM_TO_END = 10;

  private final RecentValues raw = new RecentValues(NOISE_LAG + 1);
  private final RecentValues smooth = new RecentValues(FITTED);
  private int seen;
  private double mean;
  private double variance;
  private double forecast;
  private int signs;
  private int over;
  private int calm;
  private boolean raised;

  public void add(double sample, double limit) {
    raw.add(sample);
    double value = medianOfThree(); // One spike is no trend.
    smooth.add(value);
    Arima model = Arima.fit(smooth.values());
    forecast = model.forecast(HORIZON);
    boolean warm = seen >= WARM_UP;
    signs = warm && model.level > threshold() && forecast >= limit ? signs + 1 : 0;
    over = value >= limit ? over + 1 : 0;
    calm = signs == 0 && over == 0 ? calm + 1 : 0;
    raised =
        signs >= SIGNS_TO_RAISE
            || (warm && over >= OVER_TO_RAISE)
            || (raised && calm < CALM_TO_END);
    learn(value, sample - raw.back(NOISE_LAG), warm);
  }

  public boolean isRaised() {
    return raised;
  }

  /** What is expected {@link #HORIZON} samples from now. */
  public double forecast() {
    return forecast;
  }

  public double threshold() {
    return mean + DEVIATIONS * Math.sqrt(variance);
  }

  private void learn(double value, double change, boolean warm) {
    seen = Math.min(seen + 1, (int) MEMORY);
    double square = change * change / 2;
    // Clipped, so that one spike does not raise the threshold for long.
    variance +=
        ((warm && variance > 0 ? Math.min(square, DEVIATIONS * DEVIATIONS * variance) : square)
                - variance)
            / seen;
    mean += (value - mean) / seen;
  }

  private double medianOfThree() {
    double a = raw.back(0);
    double b = raw.back(1);
    return Math.max(Math.min(a, b), Math.min(Math.max(a, b), raw.back(2)));
  }
}
