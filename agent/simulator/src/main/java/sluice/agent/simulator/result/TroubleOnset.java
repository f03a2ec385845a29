package sluice.agent.simulator.result;

import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.agent.text.JsonWriter;
import sluice.agent.text.NumberFormats;
import sluice.spi.host.Printable;

/** The load at which one class of traffic gets into trouble, as a multiple of the given load. */
public final class TroubleOnset {
  /** Two loads that are no further apart than this ratio count as the same. */
  private static final double PRECISION = 1.06;

  /** The lowest load first, and last the classes that had no trouble. */
  public static final Comparator<TroubleOnset> EARLIEST_FIRST =
      Comparator.comparingDouble(
          onset -> onset.troubled == null ? Double.MAX_VALUE : onset.troubled.load);

  /** A smaller part of its messages may be lost by chance at any load. */
  private static final double LEAST_LOSS = 0.001;

  public final String name;

  /** The outcome at the lowest load with trouble; null if no load had any. */
  public final @Nullable PredictedOutcome troubled;

  /** The highest load below that which was tried; 0 if none was. */
  public final double untroubledLoad;

  private TroubleOnset(String name, @Nullable PredictedOutcome troubled, double untroubledLoad) {
    this.name = name;
    this.troubled = troubled;
    this.untroubledLoad = untroubledLoad;
  }

  /** Finds it among one class's outcomes, which are in order of load. */
  public static TroubleOnset of(List<PredictedOutcome> outcomes) {
    double untroubled = 0;
    for (PredictedOutcome outcome : outcomes) {
      if (isTroubled(outcome)) {
        return new TroubleOnset(outcome.name, outcome, untroubled);
      }
      untroubled = outcome.load;
    }
    return new TroubleOnset(outcomes.get(0).name, null, untroubled);
  }

  /** Whether the search has narrowed it down to one load. */
  public boolean isExact() {
    return troubled != null && troubled.load <= untroubledLoad * PRECISION;
  }

  /** Whether its queue grows, or it loses messages. */
  static boolean isTroubled(PredictedOutcome outcome) {
    Double loss = outcome.get(PredictedMetric.LOSS);
    return grows(outcome) || (loss != null && loss > LEAST_LOSS);
  }

  String sentence() {
    PredictedOutcome first = troubled;
    String subject = Printable.quoted(name) + ": ";
    if (first == null) {
      return subject
          + "no trouble up to "
          + times(untroubledLoad)
          + " the load, the highest tried.";
    }
    if (untroubledLoad == 0) {
      return subject
          + (grows(first) ? "its queue grows" : "it loses messages")
          + " even at "
          + times(first.load)
          + " the load, the lowest tried.";
    }
    return subject
        + (grows(first) ? "its queue starts to grow " : "it starts to lose messages ")
        + (isExact() ? "at about " : "between " + times(untroubledLoad) + " and ")
        + times(first.load)
        + " the load.";
  }

  JsonWriter json() {
    PredictedOutcome first = troubled;
    return new JsonWriter()
        .put("name", name)
        .put("trouble", first == null ? null : grows(first) ? "growth" : "loss")
        .put("load", first == null ? null : Double.valueOf(first.load))
        .put("untroubledLoad", untroubledLoad == 0 ? null : Double.valueOf(untroubledLoad))
        .put("exact", isExact())
        .put("text", sentence());
  }

  private static boolean grows(PredictedOutcome outcome) {
    Double growth = outcome.get(PredictedMetric.GROWTH);
    return growth != null && growth > 0;
  }

  private static String times(double load) {
    return NumberFormats.number(load) + "x";
  }
}
