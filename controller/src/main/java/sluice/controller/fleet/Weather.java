package sluice.controller.fleet;

import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.controller.link.Surroundings;
import sluice.controller.plan.Node;
import sluice.controller.sensor.Routes;
import sluice.enforcement.meter.Ledger;
import sluice.enforcement.meter.Side;
import sluice.policy.match.Client;

/** What one period was like on this broker. */
final class Weather {
  private static final Path ROUTES = Paths.get("/proc/net/route");

  final long nowNanos;
  final double seconds;

  /** As shares; NaN if unknown. */
  final double load;

  final double battery;
  private final Map<String, Long> bytes = new HashMap<>();
  private final Routes routes = Routes.read(ROUTES);

  /** The ledger must have been settled just before. */
  Weather(Ledger ledger, long nowNanos, double seconds, double load, double battery) {
    this.nowNanos = nowNanos;
    this.seconds = seconds;
    this.load = load;
    this.battery = battery;
    ledger.clients().stream()
        .filter(volume -> volume.side == Side.BROKER)
        .forEach(volume -> bytes.put(volume.subject.key, volume.sentBytes + volume.deliveredBytes));
  }

  /** The higher, of those that are known. */
  static double higher(double one, double other) {
    return Double.isNaN(one) ? other : Double.isNaN(other) ? one : Math.max(one, other);
  }

  /** All that has passed to and from a client. */
  long bytesOf(String client) {
    return bytes.getOrDefault(client, 0L);
  }

  Surroundings around(Client client, double bytesPerSecond, @Nullable Node far) {
    return new Surroundings(
        routes.metricTo(client.remote),
        far == null ? load : higher(load, far.load),
        bytesPerSecond,
        far == null ? battery : -higher(-battery, -far.battery));
  }
}
