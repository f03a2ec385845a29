package sluice.spi.fleet;

import java.net.URI;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Client;

/**
 * A bridge from this broker to another, which the fleet can monitor and change. Methods that change
 * it block, and first wait until nothing is in flight.
 */
public interface ManagedBridge extends ManagedConnection {
  /** The {@link #reach} of a bridge that sets no limit. */
  int UNLIMITED = -1;

  /** The ways to change a bridge. */
  enum Change {
    SWITCH_TRANSPORT,
    SUSPEND
  }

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

  boolean isConnected();

  /**
   * Marks the start or end of a change. Meanwhile a stopped bridge is still listed, and is not
   * down.
   */
  void setChanging(boolean changing);

  /** Why that change cannot be made; null if it can. */
  @Nullable String obstacle(Change change);

  /** The means to stop the bridge in favour of a detour; null if it cannot be stopped. */
  default @Nullable Suspension suspension() {
    return null;
  }

  /** The means to change its transport; null if the provider has none. */
  @Nullable TransportControl controls();

  /** Probes the far broker's other connectors, and switches the bridge to one. */
  interface TransportControl {
    /** Opens a connection that is used only for probes. */
    Spare openProbe(URI url);

    /** The endpoint that the bridge has now, with all its options. */
    Endpoint endpoint();

    Endpoint endpointAt(URI url) throws Exception;
  }

  /** An address that a bridge can connect to, in the provider's own form. */
  interface Endpoint {
    /** Stops the bridge and starts it with this address, without waiting for it to connect. */
    void restartBridge() throws Exception;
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
     * destinations have consumers. It does not wait for the bridge to connect.
     */
    void restart() throws Exception;
  }

  /** A probe connection to a connector of the far broker that the bridge does not use. */
  interface Spare extends ManagedConnection {
    void close();
  }
}
