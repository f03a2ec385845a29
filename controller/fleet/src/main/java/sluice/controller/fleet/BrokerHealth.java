package sluice.controller.fleet;

import java.util.function.Consumer;
import sluice.controller.loop.Adjustment;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.Enforcer;
import sluice.policy.model.AlarmThresholds;
import sluice.policy.model.Metric;
import sluice.policy.model.SubscriberCap;
import sluice.spi.host.Printable;

/**
 * Measures this broker's load and battery charge, and raises an alarm when either stays past its
 * threshold.
 */
final class BrokerHealth {
  private static final int PERIODS_TO_RAISE = 5;
  private static final double SMOOTHING = 3;

  private final Enforcer enforcer;
  private final String node;
  private final Consumer<Adjustment> listener;
  private final Sensor cpu;
  private final Sensor utilization;
  private double load = Double.NaN;
  private int overFor;
  private int lowFor;
  private long beforeNanos;

  BrokerHealth(Enforcer enforcer, String node, Sensor cpu, Consumer<Adjustment> listener) {
    this.enforcer = enforcer;
    this.node = node;
    this.cpu = cpu;
    this.listener = listener;
    utilization = Sensor.of(new Metric(Metric.Kind.UTILIZATION, "", ""), enforcer);
    beforeNanos = enforcer.clock.getAsLong();
  }

  /** Ends a period: reads the load and the charge, and updates the alarms. */
  BrokerLoadSample read(AlarmThresholds thresholds, long nowNanos) {
    double sample =
        BrokerLoadSample.higher(cpu.readOrNaN(nowNanos), utilization.readOrNaN(nowNanos));
    load = Double.isNaN(load) ? sample : load + (sample - load) / SMOOTHING;
    double reading = Sensor.of(thresholds.battery, enforcer).readOrNaN(nowNanos);
    double battery =
        Math.max(
            0, Math.min(1, thresholds.battery.kind == Metric.Kind.JMX ? reading / 100 : reading));
    overFor =
        count(
            overFor,
            load > thresholds.overload,
            "its load is over " + Math.round(100 * thresholds.overload) + "%",
            "load",
            load);
    lowFor =
        count(
            lowFor,
            battery < thresholds.lowBattery,
            "its battery is under " + Math.round(100 * thresholds.lowBattery) + "%",
            "battery",
            battery);
    double seconds = Math.max(1e-3, (double) (nowNanos - beforeNanos) / 1e9);
    beforeNanos = nowNanos;
    return new BrokerLoadSample(enforcer.metrics, nowNanos, seconds, load, battery);
  }

  boolean isOverloaded() {
    return overFor == PERIODS_TO_RAISE;
  }

  boolean isRunningOut() {
    return lowFor == PERIODS_TO_RAISE;
  }

  /** How many more subscribers the caps on the whole broker admit. */
  int freeSlots() {
    return enforcer.subscribers.caps().stream()
        .filter(cap -> cap.rule().per == SubscriberCap.Per.BROKER)
        .mapToInt(cap -> Math.max(0, cap.limit() - cap.subscriberCount()))
        .min()
        .orElse(Integer.MAX_VALUE);
  }

  private int count(int before, boolean holds, String trouble, String input, double value) {
    int periods = holds ? Math.min(PERIODS_TO_RAISE, before + 1) : 0;
    if ((periods == PERIODS_TO_RAISE) != (before == PERIODS_TO_RAISE)) {
      listener.accept(
          new Adjustment(
                  Adjustment.Type.ALARM,
                  node,
                  holds ? 1 : 0,
                  "broker "
                      + Printable.quoted(node)
                      + ": "
                      + (holds ? trouble : "the alarm for its " + input + " has ended"))
              .from(input, value));
    }
    return periods;
  }
}
