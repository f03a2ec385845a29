package sluice.controller.fleet;

import static java.util.Objects.requireNonNull;

import java.util.Locale;
import org.jspecify.annotations.Nullable;
import sluice.controller.link.Monitor;
import sluice.controller.plan.Node;
import sluice.controller.site.Line;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;
import sluice.policy.model.Fleet;
import sluice.policy.model.Link;
import sluice.policy.model.LinkLimit;
import sluice.policy.model.Snapshot;
import sluice.policy.resolve.Decision;

/** A client, bridge or spare connector with its health. Only the fleet's thread uses it. */
public final class Watched {
  /** What it is. The keys are stored in logs. */
  public enum Role {
    CLIENT,
    BRIDGE,
    SPARE;

    public final String key = name().toLowerCase(Locale.ROOT);
  }

  public final Role role;
  public final String name;
  public final Monitor health = new Monitor();

  /** The broker at a bridge's far end; empty if it is none of the fleet. */
  String peer = "";

  String link = "";
  boolean movable;
  boolean parked;
  boolean alarmed;
  private LinkLimit limit = LinkLimit.USUAL;
  private @Nullable Snapshot matchedAgainst;
  private @Nullable Client matched;
  private long bytesBefore = -1;

  Watched(Role role, String name) {
    this.role = role;
    this.name = name;
  }

  public String peer() {
    return peer;
  }

  /** Whether it is a bridge that has given way. Its health is then that of a probe. */
  public boolean isParked() {
    return parked;
  }

  /** Finds what the file says of that client. */
  void match(Snapshot file, Fleet fleet, String node, Client client) {
    if (file != matchedAgainst || client != matched) {
      matchedAgainst = file;
      matched = client;
      Decision decision =
          new Decision(
              file,
              node,
              Operation.SUBSCRIBE,
              client,
              Address.of(Address.Kind.TOPIC, fleet.topic()));
      Link on = decision.link();
      link = on == null ? "" : on.name;
      movable = fleet.mandate.movable != null && decision.meets(fleet.mandate.movable);
      limit =
          fleet.thresholds.limits.stream()
              .filter(each -> decision.meets(each.when))
              .findFirst()
              .orElse(LinkLimit.USUAL);
    }
  }

  /** Ends a period, and begins the next. Takes the far end's state, if it is known. */
  void read(Line line, Weather weather, @Nullable Node far) {
    Client client = requireNonNull(matched);
    long bytes = role == Role.SPARE ? 0 : weather.bytesOf(client.key);
    double rate = bytesBefore < 0 ? 0 : (double) Math.max(0, bytes - bytesBefore) / weather.seconds;
    bytesBefore = bytes;
    health.read(line.echoes(), weather.around(client, rate, far), limit, weather.nowNanos);
    line.watch();
  }
}
