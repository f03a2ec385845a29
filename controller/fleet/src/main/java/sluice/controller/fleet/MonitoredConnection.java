package sluice.controller.fleet;

import static java.util.Objects.requireNonNull;

import java.util.Locale;
import org.jspecify.annotations.Nullable;
import sluice.controller.link.DelaySampler;
import sluice.controller.link.LinkMonitor;
import sluice.controller.plan.BrokerNode;
import sluice.policy.model.ConnectionLimit;
import sluice.policy.model.FleetSettings;
import sluice.policy.model.Link;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.PolicyResolver;
import sluice.spi.fleet.ManagedConnection;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * The measured health of one client connection, bridge or spare connector, and the policy settings
 * that apply to it. Only the fleet's thread uses it.
 */
public final class MonitoredConnection {
  /** The kind of connection. The keys are stored in logs. */
  public enum Role {
    CLIENT,
    BRIDGE,
    SPARE;

    public final String key = name().toLowerCase(Locale.ROOT);
  }

  public final Role role;
  public final String name;
  public final LinkMonitor health = new LinkMonitor();

  /** The broker at a bridge's far end; empty if that is not in the fleet. */
  String peer = "";

  String link = "";
  boolean movable;
  boolean suspended;
  boolean alarmed;
  private ConnectionLimit limit = ConnectionLimit.USUAL;
  private @Nullable PolicySnapshot matchedAgainst;
  private @Nullable Client matched;
  private long bytesBefore = -1;

  MonitoredConnection(Role role, String name) {
    this.role = role;
    this.name = name;
  }

  public String peer() {
    return peer;
  }

  /**
   * Whether it is a bridge that is stopped in favour of a detour. Its health then comes from
   * probes.
   */
  public boolean isSuspended() {
    return suspended;
  }

  /** Looks up the client's link, its delay limit and whether it may be moved. */
  void match(PolicySnapshot file, FleetSettings fleet, String node, Client client) {
    if (file != matchedAgainst || client != matched) {
      matchedAgainst = file;
      matched = client;
      PolicyResolver resolver =
          new PolicyResolver(
              file,
              node,
              Operation.SUBSCRIBE,
              client,
              Address.of(Address.Kind.TOPIC, fleet.topic()));
      Link on = resolver.link();
      link = on == null ? "" : on.name;
      movable = fleet.permissions.movable != null && resolver.meets(fleet.permissions.movable);
      limit =
          fleet.thresholds.limits.stream()
              .filter(each -> resolver.meets(each.when))
              .findFirst()
              .orElse(ConnectionLimit.USUAL);
    }
  }

  /**
   * Ends a period, and begins the next. {@code far} is the state of the broker at the far end, if
   * known.
   */
  void read(ManagedConnection connection, BrokerLoadSample loadSample, @Nullable BrokerNode far) {
    Client client = requireNonNull(matched);
    long bytes = role == Role.SPARE ? 0 : loadSample.bytesOf(client.key);
    double rate =
        bytesBefore < 0 ? 0 : (double) Math.max(0, bytes - bytesBefore) / loadSample.seconds;
    bytesBefore = bytes;
    health.read(
        (DelaySampler) connection.delayRecorder(),
        loadSample.delayFactors(client, rate, far),
        limit,
        loadSample.nowNanos);
    connection.watch();
  }
}
