package sluice.controller.broker;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import sluice.spi.fleet.FleetServices;
import sluice.spi.fleet.ManagedBridge;
import sluice.spi.fleet.ManagedBroker;
import sluice.spi.fleet.ManagedClient;

/**
 * Moves one broker's clients and changes its bridges. Each change blocks, and throws with the
 * reason if it is given up. Any thread may call.
 */
public final class BrokerController {
  /** How long a bridge may take to come up after it is started. */
  private static final long UP_WITHIN_SECONDS = 15;

  public final ManagedBroker broker;
  private final FleetServices services;
  private int running;
  private boolean closed;

  public BrokerController(ManagedBroker broker, FleetServices services) {
    this.broker = broker;
    this.services = services;
  }

  /**
   * Waits until nothing is in flight, and sends the client there unless an obstacle has come up. A
   * null {@code brokerId} means this broker.
   */
  public void move(ManagedClient client, URI url, @Nullable String brokerId, long spreadMillis)
      throws Exception {
    boolean begun = false;
    boolean committed = false;
    try {
      begin();
      begun = true;
      client.drain(url);
      String obstacle = client.isClosed() ? "it has gone" : client.obstacle(brokerId);
      if (obstacle != null) {
        throw new IOException(obstacle);
      }
      client.commit();
      committed = true;
      client.redirect(brokerId == null ? 0 : spreadMillis);
    } finally {
      try {
        if (!committed) {
          client.resume(); // Even if it never began, since a refused subscriber awaits its answer.
        }
      } finally {
        if (begun) {
          end();
        }
      }
    }
  }

  /**
   * Restarts a bridge with that address. If it does not come up there, it gets the old one back.
   */
  public void switchTransport(ManagedBridge bridge, URI url) throws Exception {
    ManagedBridge.TransportControl controls = requireNonNull(bridge.controls());
    ManagedBridge.Endpoint before = controls.endpoint();
    ManagedBridge.Endpoint next = controls.endpointAt(url);
    change(
        bridge,
        () -> {
          if (!comesUp(bridge, next::restartBridge)) {
            comesUp(bridge, before::restartBridge);
            throw new IOException(
                "the bridge did not come up there, and has its old address again");
          }
        });
  }

  public void suspend(ManagedBridge bridge) throws Exception {
    change(bridge, requireNonNull(bridge.suspension())::suspend);
  }

  public void restart(ManagedBridge bridge) throws Exception {
    ManagedBridge.Suspension suspension = requireNonNull(bridge.suspension());
    change(bridge, () -> comesUp(bridge, suspension::restart));
  }

  /** Refuses further changes, waits for those under way, and then closes the adapter. */
  public void close() {
    synchronized (this) {
      closed = true;
      while (running > 0) {
        try {
          wait();
        } catch (InterruptedException byTheHost) {
          // Each change ends by itself.
        }
      }
    }
    broker.close();
  }

  private boolean comesUp(ManagedBridge bridge, Step start) throws Exception {
    start.run();
    return services.await(UP_WITHIN_SECONDS, bridge::isConnected);
  }

  private void change(ManagedBridge bridge, Step change) throws Exception {
    begin();
    try {
      bridge.setChanging(true);
      change.run();
    } finally {
      bridge.setChanging(false);
      end();
    }
  }

  private synchronized void begin() throws IOException {
    if (closed) {
      throw new IOException("Sluice is leaving the fleet");
    }
    running++;
  }

  private synchronized void end() {
    running--;
    notifyAll();
  }

  private interface Step {
    void run() throws Exception;
  }
}
