package sluice.controller.plan;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.controller.link.LinkMonitor;
import sluice.spi.fleet.ClientTraits;

/** A client connection that is considered for a move, with what planning needs to know about it. */
public final class MovableClient {
  public final String name;

  /** Its entry of {@code links}, or empty. */
  final String link;

  final String transport;
  final LinkMonitor health;
  final ClientTraits traits;

  /** Why it cannot go to a broker, which may be its own; null if it can. */
  final Function<BrokerNode, @Nullable String> obstacle;

  public MovableClient(
      String name,
      String link,
      String transport,
      LinkMonitor health,
      ClientTraits traits,
      Function<BrokerNode, @Nullable String> obstacle) {
    this.name = name;
    this.link = link;
    this.transport = transport;
    this.health = health;
    this.traits = traits;
    this.obstacle = obstacle;
  }
}
