package sluice.agent.predict.result;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What becomes of one class, or one design, at one load. */
public final class Outcome {
  private static final MathContext KEPT = new MathContext(6);

  public final double load;
  public final String name;
  private final Map<Measure, Double> figures = new EnumMap<>(Measure.class);

  public Outcome(double load, String name) {
    this.load = load;
    this.name = name;
  }

  /** Leaves out what is no number, such as the delay of a class of which nothing arrives. */
  public Outcome put(Measure measure, double value) {
    if (Double.isFinite(value)) {
      figures.put(measure, BigDecimal.valueOf(value).round(KEPT).doubleValue());
    }
    return this;
  }

  public @Nullable Double get(Measure measure) {
    return figures.get(measure);
  }
}
