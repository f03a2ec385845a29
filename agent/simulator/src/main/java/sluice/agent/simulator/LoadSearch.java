package sluice.agent.simulator;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.NavigableMap;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import sluice.agent.simulator.broker.Scenario;
import sluice.agent.simulator.result.PredictedOutcome;
import sluice.agent.simulator.result.TroubleOnset;

/**
 * Simulates a scenario at the loads that were asked for, and then at further ones to find where
 * each class's trouble starts. The search is a bisection that all classes share, since one run
 * judges them all. It has a fixed allowance of deliveries, so its result is the same on any
 * machine.
 */
public final class LoadSearch {
  private static final double LOWEST_LOAD = 0.001;
  private static final double HIGHEST_LOAD = 100;

  /** For the search, and again for filling the plots. */
  private static final double DELIVERIES_ALLOWED = 3_000_000;

  /** What a run costs besides its deliveries, in deliveries. */
  private static final double RUN_COST = 30_000;

  /** Above the highest load that was asked for, a run is shortened to so many deliveries. */
  private static final double DELIVERIES_OF_A_SHORT_RUN = 100_000;

  /** In a shorter run, a queue that is only filling at the start would seem to grow. */
  private static final long SHORTEST_NANOS = 5_000_000_000L;

  /** The plots are filled until neighbouring loads are no further apart than this ratio. */
  private static final double PLOT_RATIO = 1.25;

  private final Scenario scenario;
  private final long nanos;
  private final long seed;

  /** An outcome for each class, by load. */
  private final NavigableMap<Double, List<PredictedOutcome>> tried = new TreeMap<>();

  private double highestAsked;

  /**
   * Prepares a search without running anything.
   *
   * @param nanos the simulated time for each load
   */
  public LoadSearch(Scenario scenario, long nanos, long seed) {
    this.scenario = scenario;
    this.nanos = nanos;
    this.seed = seed;
  }

  /** Simulates a load that was asked for. Call it at least once before the other methods. */
  public List<PredictedOutcome> run(double load) {
    highestAsked = Math.max(highestAsked, load);
    return simulate(load);
  }

  /** Narrows down where trouble starts, the lowest loads first, and then tries higher loads. */
  public void search() {
    spend(this::nextToSearch);
  }

  /** Simulates loads in the widest gaps, up to the highest that was asked for. */
  public void fillPlots() {
    spend(this::nextToFill);
  }

  /** For each class, from the loads that have been tried. */
  public List<TroubleOnset> onsets() {
    return IntStream.range(0, tried.firstEntry().getValue().size())
        .mapToObj(
            i ->
                TroubleOnset.of(
                    tried.values().stream()
                        .map(outcomes -> outcomes.get(i))
                        .collect(Collectors.toList())))
        .sorted(TroubleOnset.EARLIEST_FIRST)
        .collect(Collectors.toList());
  }

  /**
   * The outcomes of all runs of the full length, in order of load. A shortened run is left out,
   * since the delay of a growing queue depends on the length.
   */
  public List<PredictedOutcome> comparableOutcomes() {
    return tried.entrySet().stream()
        .filter(run -> nanosAt(run.getKey()) == nanos)
        .flatMap(run -> run.getValue().stream())
        .collect(Collectors.toList());
  }

  private void spend(Supplier<OptionalDouble> nextLoad) {
    double left = DELIVERIES_ALLOWED;
    for (OptionalDouble next = nextLoad.get();
        next.isPresent() && left > 0;
        next = nextLoad.get()) {
      double load = next.getAsDouble();
      left -= RUN_COST + scenario.deliveriesPerSecond() * load * (double) nanosAt(load) / 1e9;
      simulate(load);
    }
  }

  private OptionalDouble nextToSearch() {
    for (TroubleOnset onset : onsets()) {
      PredictedOutcome troubled = onset.troubled;
      if (troubled == null) {
        double higher = rounded(Math.min(HIGHEST_LOAD, 3 * tried.lastKey()));
        return higher > tried.lastKey() && nanosAt(higher) >= Math.min(nanos, SHORTEST_NANOS)
            ? OptionalDouble.of(higher)
            : OptionalDouble.empty();
      }
      double load =
          onset.untroubledLoad == 0
              ? rounded(Math.max(LOWEST_LOAD, troubled.load / 4))
              : between(onset.untroubledLoad, troubled.load);
      if (!onset.isExact() && !tried.containsKey(load)) {
        return OptionalDouble.of(load);
      }
    }
    return OptionalDouble.empty();
  }

  private OptionalDouble nextToFill() {
    OptionalDouble next = OptionalDouble.empty();
    double widest = PLOT_RATIO;
    double lower = tried.firstKey();
    for (double load : tried.headMap(highestAsked, true).keySet()) {
      if (load / lower > widest) {
        widest = load / lower;
        next = OptionalDouble.of(between(lower, load));
      }
      lower = load;
    }
    return next;
  }

  private List<PredictedOutcome> simulate(double load) {
    return tried.computeIfAbsent(load, unused -> scenario.run(load, nanosAt(load), seed));
  }

  private long nanosAt(double load) {
    double deliveries =
        Math.max(
            DELIVERIES_OF_A_SHORT_RUN,
            scenario.deliveriesPerSecond() * highestAsked * (double) nanos / 1e9);
    return load <= highestAsked
        ? nanos
        : Math.min(nanos, (long) (deliveries / (scenario.deliveriesPerSecond() * load) * 1e9));
  }

  /** The geometric mean, with two digits if that leaves it between them. */
  private static double between(double lower, double higher) {
    double mean = Math.sqrt(lower * higher);
    double rounded = rounded(mean);
    return rounded > lower && rounded < higher
        ? rounded
        : BigDecimal.valueOf(mean).round(new MathContext(3)).doubleValue();
  }

  private static double rounded(double load) {
    return BigDecimal.valueOf(load).round(new MathContext(2)).doubleValue();
  }
}
