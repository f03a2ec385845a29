package sluice.controller.broker;

import java.net.URI;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.FleetAction;
import sluice.spi.message.Client;

/**
 * A bridge from this broker to another, which the fleet can monitor and change. Methods that change
 * it block, and first wait until nothing is in flight.
 */
public interface ManagedBridge extends ManagedConnection {
  /** The bridge as policies see it. Its {@link Client#bridge} is never null. */
  Client client();

  /** A name that is different for each bridge of the broker. */
  String name();

  /** The far broker's {@link ManagedBroker#id}, as last known; empty if it never was. */
  String peerId();

  /** The address that it connects to; null if that is not known. */
  @Nullable URI url();

  /**
   * The most bridges that a route may have for this one to carry every destination on it; 0 if it
   * filters destinations.
   */
  int reach();

  /** Whether messages come back over it too. */
  boolean isDuplex();

  /** Why that action cannot be applied to this bridge; null if it can. */
  @Nullable String obstacle(FleetAction action);

  /** The means to stop the bridge in favour of a detour; null if it cannot be stopped. */
  default @Nullable Suspension suspension() {
    return null;
  }

  /** The means to change its transport; null if the provider has none. */
  @Nullable TransportControl controls();

  /** Changes a bridge's transport. After an exception, the bridge is as it was. */
  interface TransportControl {
    /** Opens a connection that is used only for probes. */
    Spare openProbe(URI url);

    void switchTo(URI url) throws Exception;
  }

  /**
   * Stops a bridge while a detour carries its traffic, and starts it again. After an exception, the
   * bridge is as it was.
   */
  interface Suspension {

    void suspend() throws Exception;

    boolean isSuspended();

    /**
     * Starts a stopped bridge. A running one is stopped and started, so that it learns again which
     * destinations have consumers.
     */
    void restart() throws Exception;
  }

  /** A probe connection to a connector of the far broker that the bridge does not use. */
  interface Spare extends ManagedConnection {
    void close();
  }
}
