package sluice.controller.sensor;

import java.nio.file.Paths;
import sluice.enforcement.Enforcer;
import sluice.policy.model.Metric;

/** Measures one quantity, such as CPU use or backlog. One thread reads it; a reading may block. */
public interface Sensor {
  /** Creates the sensor for a metric. Nothing is accessed until the first reading. */
  static Sensor of(Metric metric, Enforcer enforcer) {
    switch (metric.kind) {
      case UTILIZATION:
        return nowNanos ->
            enforcer.demands.offeredTo(metric.source, nowNanos)
                / enforcer.dispatchRate(metric.source);
      case SCALE_OUT:
        return nowNanos ->
            enforcer.subscribers.caps().stream().anyMatch(cap -> cap.scaleOut) ? 1 : 0;
      case BACKLOG:
      case BACKLOG_BYTES:
        return nowNanos ->
            enforcer.demands.backlogOf(metric.source, metric.kind == Metric.Kind.BACKLOG_BYTES);
      case WAITING_TIME:
        return nowNanos ->
            (double) enforcer.demands.longestWaitNanos(metric.source, nowNanos) / 1e9;

      case CPU:
        CpuQuota quota = new CpuQuota(Paths.get("/"));
        return new CounterRate(
            () -> new double[] {JvmLoad.cpuSeconds()},
            () -> Math.min(Runtime.getRuntime().availableProcessors(), quota.cores()));
      case HEAP:
        return nowNanos -> JvmLoad.heapShare();
      case NETWORK:
        return new CounterRate(
            new NetworkCounters(Paths.get("/proc/net/dev"), metric.source), () -> 1);
      case BATTERY:
        return new Battery(Paths.get("/sys/class/power_supply"));
      case JMX:
        return new JmxAttribute(metric.source, metric.attribute);
    }
    throw new AssertionError(metric.kind);
  }

  /**
   * The present value, or NaN if it needs another reading first.
   *
   * @throws Exception with the reason as its message, if there is nothing to read
   */
  double read(long nowNanos) throws Exception;

  default double readOrNaN(long nowNanos) {
    try {
      return read(nowNanos);
    } catch (Exception | LinkageError nothingToRead) {
      return Double.NaN;
    }
  }
}
