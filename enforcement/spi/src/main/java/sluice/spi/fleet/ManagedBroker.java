package sluice.spi.fleet;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A running broker whose clients and bridges the fleet can monitor and change. Each broker's
 * adapter implements it as {@code fleet.FleetAdapter}, with a public constructor that takes the
 * broker as an Object, and the {@link FleetServices}. Calls may take the broker's locks.
 */
public interface ManagedBroker {
  boolean isRunning();

  /** The provider's id for this broker, by which other brokers' bridges know it. */
  String id();

  /** The connected clients. A connection is the same object in every call. */
  List<ManagedClient> clients();

  /** The bridges that this broker opens. A bridge is the same object in every call. */
  List<ManagedBridge> bridges();

  /**
   * The connection of a subscriber that a cap is refusing, with that subscription counted in; null
   * if the subscriber could not follow a redirect. The arguments are the provider's own objects.
   * Any thread may call.
   */
  @Nullable ManagedClient refused(Object connection, Object subscription);

  /**
   * Removes what the fleet has installed in the broker, and restarts the bridges that were stopped
   * for a detour. No change is under way then, and none follows.
   */
  void close();

  QueueLoad loadOf(String queue);

  /**
   * Called once a period while other brokers tell of their backlogs. A provider that does not by
   * itself offer a waiting message to other brokers begins to do so here.
   */
  default void offerBacklogs() {}
}
