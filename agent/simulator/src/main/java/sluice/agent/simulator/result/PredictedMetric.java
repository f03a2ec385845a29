package sluice.agent.simulator.result;

import java.util.Locale;
import org.jspecify.annotations.Nullable;
import sluice.agent.text.NumberFormats;

/**
 * A quantity that the simulator predicts, with its heading and unit. The keys name members of the
 * JSON output.
 */
public enum PredictedMetric {
  OFFERED("offered", Unit.PER_SECOND, null),
  THROUGHPUT("delivered", Unit.PER_SECOND, "Delivered a second"),
  BANDWIDTH("bandwidth", Unit.BYTES_PER_SECOND, null),
  SHARE("share", Unit.SHARE, null),
  MEAN_DELAY("mean delay", Unit.MILLISECONDS, "Mean delay"),
  P50("p50", Unit.MILLISECONDS, null),
  P99("p99", Unit.MILLISECONDS, "Delay, p99"),
  PRODUCER_QUEUE("producer queue", Unit.MESSAGES, "Mean length of a producer's queue"),
  QUEUE("queue", Unit.MESSAGES, "Mean queue length"),
  GROWTH("grows by", Unit.PER_SECOND, "Growth of the queue"),
  LOSS("loss", Unit.SHARE, "Loss");

  /** How a figure is formatted. */
  public enum Unit {
    PER_SECOND,
    BYTES_PER_SECOND,
    SHARE,
    MILLISECONDS,
    MESSAGES
  }

  public final String key = name().toLowerCase(Locale.ROOT).replace('_', '-');
  public final String heading;
  public final Unit unit;

  /** Null if it has no plot. */
  public final @Nullable String plotTitle;

  PredictedMetric(String heading, Unit unit, @Nullable String plotTitle) {
    this.heading = heading;
    this.unit = unit;
    this.plotTitle = plotTitle;
  }

  public String inWords(double value) {
    switch (unit) {
      case PER_SECOND:
        return NumberFormats.rate(value);
      case BYTES_PER_SECOND:
        return NumberFormats.bytes(value) + "/s";
      case SHARE:
        return NumberFormats.number(Math.rint(value * 1e5) / 1e3) + "%";
      case MILLISECONDS:
        return NumberFormats.duration(Math.round(value * 1e6));
      case MESSAGES:
        return NumberFormats.number(Math.rint(value * 1e3) / 1e3);
    }
    throw new AssertionError(unit);
  }
}
