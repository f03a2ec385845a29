package sluice.controller.condition;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.controller.sensor.Sensor;
import sluice.policy.model.Condition;
import sluice.policy.model.Metric;
import sluice.policy.model.Mode;
import sluice.policy.model.PolicySnapshot;

/**
 * Checks a policy file's conditions periodically, and applies the file with those that hold.
 * Conditions that change in the same check take effect in one snapshot. It has no thread of its
 * own.
 *
 * <p>Sensors are read with no lock held, so one that blocks does not keep an edit of the file from
 * applying.
 */
public final class ConditionEvaluator {
  private static final long PERIOD_NANOS = MILLISECONDS.toNanos(500);

  private final Function<Metric, Sensor> sensorMaker;
  private final LongSupplier clock;
  private final Supplier<Instant> wallClock;
  private final Consumer<PolicySnapshot> enforce;
  private final Consumer<String> log;

  /** By the metric's text. Only {@link #step} uses it. */
  private final Map<String, Sensor> sensors = new HashMap<>();

  /** By the condition's text, so that one which an edit leaves alone keeps its state. */
  private Map<String, ConditionState> states = new LinkedHashMap<>();

  /** Log lines that wait until the change that they report is in force. */
  private final List<String> pendingLogLines = new ArrayList<>();

  private PolicySnapshot inForce = PolicySnapshot.OFF;
  private boolean closed;

  /** Creates an evaluator. {@code clock} gives monotonic nanoseconds. */
  public ConditionEvaluator(
      Function<Metric, Sensor> sensorMaker,
      LongSupplier clock,
      Supplier<Instant> wallClock,
      Consumer<PolicySnapshot> enforce,
      Consumer<String> log) {
    this.sensorMaker = sensorMaker;
    this.clock = clock;
    this.wallClock = wallClock;
    this.enforce = enforce;
    this.log = log;
  }

  /**
   * Enforces a new version of the file. Conditions on the time of day count at once, and one on a
   * new metric from its first reading.
   *
   * @return whether {@link #step} has anything to do
   */
  public synchronized boolean adopt(PolicySnapshot file) {
    if (closed) {
      return false;
    }
    Map<String, ConditionState> next = new LinkedHashMap<>();
    for (Condition condition :
        file.mode != Mode.OFF ? file.conditionsInUse() : Collections.<Condition>emptyList()) {
      ConditionState state =
          states.getOrDefault(
              condition.toString(), new ConditionState(condition, pendingLogLines::add));
      state.condition = condition;
      next.put(condition.toString(), state);
    }
    states = next;
    inForce = file.whileHolding(holding(Collections.emptyMap()));
    enforce.accept(inForce);
    flushLog();
    return !states.isEmpty();
  }

  /** From now on it enforces nothing, even if a step is under way. */
  public synchronized void close() {
    closed = true;
    states = Collections.emptyMap();
  }

  /**
   * Checks every condition, and returns the nanoseconds until the next check. It must always be
   * called from the same thread.
   */
  public long step() {
    Map<String, Metric> metrics = metrics();
    sensors.keySet().retainAll(metrics.keySet());
    Map<String, Reading> readings = new HashMap<>();
    metrics.forEach(
        (key, metric) ->
            readings.put(
                key, read(sensors.computeIfAbsent(key, unused -> sensorMaker.apply(metric)))));
    synchronized (this) {
      Set<String> holding = holding(readings);
      if (!closed && !holding.equals(inForce.holding)) {
        inForce = inForce.whileHolding(holding);
        enforce.accept(inForce);
      }
      flushLog();
      return states.isEmpty() ? Long.MAX_VALUE : PERIOD_NANOS;
    }
  }

  private void flushLog() {
    pendingLogLines.forEach(log);
    pendingLogLines.clear();
  }

  private synchronized Map<String, Metric> metrics() {
    Map<String, Metric> metrics = new HashMap<>();
    for (ConditionState state : states.values()) {
      Metric metric = state.condition.metric;
      if (metric != null) {
        metrics.put(metric.toString(), metric);
      }
    }
    return metrics;
  }

  private Reading read(Sensor sensor) {
    try {
      return new Reading(sensor.read(clock.getAsLong()), null);
    } catch (Exception | LinkageError failure) {
      return new Reading(Double.NaN, Objects.toString(failure.getMessage(), failure.toString()));
    }
  }

  /**
   * The names of the conditions that hold. One whose metric has no value among the readings stays
   * as it is.
   */
  private Set<String> holding(Map<String, Reading> readings) {
    long now = clock.getAsLong();
    Set<String> holding = new HashSet<>();
    for (ConditionState state : states.values()) {
      Metric metric = state.condition.metric;
      Reading reading = metric == null ? null : readings.get(metric.toString());
      if (metric == null) {
        Instant instant = wallClock.get();
        state.update(
            state.condition.hours.stream().anyMatch(hours -> hours.include(instant)), "", now);
      } else if (reading != null && reading.failure != null) {
        state.recordFailure(reading.failure, now);
      } else if (reading != null && !Double.isNaN(reading.value)) {
        state.update(state.condition.isMetBy(reading.value), metric.describe(reading.value), now);
      }
      if (state.holds) {
        holding.add(state.condition.name);
      }
    }
    return holding;
  }

  private static final class Reading {
    final double value;
    final @Nullable String failure;

    Reading(double value, @Nullable String failure) {
      this.value = value;
      this.failure = failure;
    }
  }
}
