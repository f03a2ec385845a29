package sluice.agent.simulator.result;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The predicted figures for one class of traffic, or one queue design, at one load. */
public final class PredictedOutcome {
  private static final MathContext KEPT = new MathContext(6);

  public final double load;
  public final String name;
  private final Map<PredictedMetric, Double> figures = new EnumMap<>(PredictedMetric.class);

  public PredictedOutcome(double load, String name) {
    this.load = load;
    this.name = name;
  }

  /**
   * Adds a figure unless it is infinite or NaN, as is the delay of a class of which nothing
   * arrives.
   */
  public PredictedOutcome put(PredictedMetric metric, double value) {
    if (Double.isFinite(value)) {
      figures.put(metric, BigDecimal.valueOf(value).round(KEPT).doubleValue());
    }
    return this;
  }

  public @Nullable Double get(PredictedMetric metric) {
    return figures.get(metric);
  }
}
