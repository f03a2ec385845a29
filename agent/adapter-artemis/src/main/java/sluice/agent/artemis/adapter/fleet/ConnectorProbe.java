package sluice.agent.artemis.adapter.fleet;

import java.net.URI;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.apache.activemq.artemis.core.protocol.core.CoreRemotingConnection;
import org.jspecify.annotations.Nullable;
import sluice.spi.fleet.DelayRecorder;
import sluice.spi.fleet.FleetServices;
import sluice.spi.fleet.ManagedBridge;

/**
 * Measures the delay to a connector that a bridge could switch to, by pinging it on a separate
 * connection. It opens no session, so it needs no permissions.
 */
final class ConnectorProbe implements ManagedBridge.Spare {
  /** The client logs each try that fails. */
  private static final int PERIODS_BETWEEN_TRIES = 10;

  private final URI url;
  private final Executor threads;
  private final DelayRecorder delays;
  private final AtomicBoolean connecting = new AtomicBoolean();
  private volatile @Nullable Pinger pinger;
  private int untilTry;
  private @Nullable ServerLocator locator;
  private boolean closed;

  ConnectorProbe(URI url, FleetServices fleet) {
    this.url = url;
    threads = fleet.probes();
    delays = fleet.newDelayRecorder();
  }

  @Override
  public DelayRecorder delayRecorder() {
    return delays;
  }

  @Override
  public void watch() {
    Pinger open = pinger;
    if (open != null && !open.connection.isDestroyed()) {
      if (delays.startProbe()) {
        open.ping();
      }
      return;
    }
    delays.failed();
    if (untilTry-- <= 0 && connecting.compareAndSet(false, true)) {
      untilTry = PERIODS_BETWEEN_TRIES;
      threads.execute(() -> reconnect(false));
    }
  }

  @Override
  public void close() {
    threads.execute(() -> reconnect(true));
  }

  private synchronized void reconnect(boolean forGood) {
    closed |= forGood;
    pinger = null;
    try {
      if (locator != null) {
        locator.close();
      }
      if (!closed) {
        locator = ActiveMQClient.createServerLocatorWithoutHA(Connectors.of(url));
        pinger =
            Pinger.on(
                (CoreRemotingConnection) locator.createSessionFactory().getConnection(),
                locator.getConnectionTTL(),
                delays);
      }
    } catch (Exception | LinkageError unreachable) {
      // It reads as down.
    } finally {
      connecting.set(false);
    }
  }
}
