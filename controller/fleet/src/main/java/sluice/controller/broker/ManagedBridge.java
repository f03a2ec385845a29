package sluice.controller.broker;

import java.net.URI;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Client;
import sluice.policy.model.FleetAction;

/**
 * A bridge from this broker to another. Its changes block, and first wait until nothing is in
 * flight.
 */
public interface ManagedBridge extends ManagedConnection {
  /** Its {@link Client#bridge} is never null. */
  Client client();

  /** Different for each bridge of the broker. */
  String name();

  /** The far broker's {@link ManagedBroker#id}, as last known; empty if it never was. */
  String peerId();

  /** Null if it is not known. */
  @Nullable URI url();

  /** See {@link Edge#reach}. */
  int reach();

  /** Whether messages come back over it too. */
  boolean isDuplex();

  /** Null if it can take that remedy. */
  @Nullable String obstacle(FleetAction action);

  /** Null unless the bridge can give way to a detour. */
  default @Nullable Parking parking() {
    return null;
  }

  /** How its transport is changed; null if the provider has no way. */
  @Nullable Controls controls();

  /** After an exception from these, the bridge is as it was. */
  interface Controls {
    /** A connection for probes alone. */
    Spare dial(URI url);

    void switchTo(URI url) throws Exception;
  }

  /** The same holds here. */
  interface Parking {

    void park() throws Exception;

    boolean isParked();

    /** Starts a parked bridge; or stops and starts one, so that it learns the demand anew. */
    void restart() throws Exception;
  }

  /** Another connector of the far broker, which is kept probed. */
  interface Spare extends ManagedConnection {
    void close();
  }
}
