package sluice.controller.fleet;

import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.controller.link.DelayFactors;
import sluice.controller.plan.BrokerNode;
import sluice.controller.sensor.RoutingTable;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.MetricsRegistry;
import sluice.spi.message.Client;

/**
 * This broker's load, battery charge and traffic per client, as measured at the end of one period.
 */
final class BrokerLoadSample {
  private static final Path ROUTES = Paths.get("/proc/net/route");

  final long nowNanos;
  final double seconds;

  /** The load and the battery charge are fractions, or NaN if unknown. */
  final double load;

  final double battery;
  private final Map<String, Long> bytes = new HashMap<>();
  private final RoutingTable routes = RoutingTable.read(ROUTES);

  /** Takes the sample. The metrics registry must have been brought up to date just before. */
  BrokerLoadSample(
      MetricsRegistry metrics, long nowNanos, double seconds, double load, double battery) {
    this.nowNanos = nowNanos;
    this.seconds = seconds;
    this.load = load;
    this.battery = battery;
    metrics.clients().stream()
        .filter(volume -> volume.side == JvmRole.BROKER)
        .forEach(volume -> bytes.put(volume.subject.key, volume.sentBytes + volume.deliveredBytes));
  }

  /** The higher of two values, ignoring one that is NaN. */
  static double higher(double one, double other) {
    return Double.isNaN(one) ? other : Double.isNaN(other) ? one : Math.max(one, other);
  }

  /** The total bytes that have passed to and from a client. */
  long bytesOf(String client) {
    return bytes.getOrDefault(client, 0L);
  }

  DelayFactors delayFactors(Client client, double bytesPerSecond, @Nullable BrokerNode far) {
    return new DelayFactors(
        routes.metricTo(client.remote),
        far == null ? load : higher(load, far.load),
        bytesPerSecond,
        far == null ? battery : -higher(-battery, -far.battery));
  }
}
