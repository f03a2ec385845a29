package sluice.controller.analysis;

import java.util.Arrays;

/**
 * An ARIMA(0,2,2) model, fitted to a series by conditional least squares over a grid:
 *
 * <pre>(1 - B)² x = (1 + θ₁B + θ₂B²) e,   θ₁ = α + β - 2,   θ₂ = 1 - α</pre>
 *
 * It is run in its state form, a level and a slope, which each error moves by α and β of itself.
 */
final class Arima {
  private static final double[] ALPHAS = {0.1, 0.2, 0.35, 0.5, 0.75, 1};
  private static final double[] BETAS_PER_ALPHA = {0, 0.05, 0.1, 0.2, 0.35};
  private static final int START = 5;

  final double level;
  private final double slope;
  private final double squaredErrors;

  private Arima(double[] series, double start, double alpha, double beta) {
    double at = start;
    double rise = 0;
    double squares = 0;
    for (double value : series) {
      double error = value - at - rise;
      squares += error * error;
      at += rise + alpha * error;
      rise += beta * error;
    }
    level = at;
    slope = rise;
    squaredErrors = squares;
  }

  static Arima fit(double[] series) {
    double start = Arrays.stream(series).limit(START).average().orElse(0);
    Arima best = new Arima(series, start, 0, 0);
    for (double alpha : ALPHAS) {
      for (double share : BETAS_PER_ALPHA) {
        Arima tried = new Arima(series, start, alpha, alpha * share);
        best = tried.squaredErrors < best.squaredErrors ? tried : best;
      }
    }
    return best;
  }

  double forecast(int steps) {
    return Math.max(0, level + steps * slope);
  }
}
