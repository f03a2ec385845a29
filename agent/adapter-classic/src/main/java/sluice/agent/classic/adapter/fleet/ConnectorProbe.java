package sluice.agent.classic.adapter.fleet;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.net.URI;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.activemq.broker.SslContext;
import org.apache.activemq.command.FlushCommand;
import org.apache.activemq.command.ShutdownInfo;
import org.apache.activemq.transport.DefaultTransportListener;
import org.apache.activemq.transport.Transport;
import org.apache.activemq.transport.TransportFactory;
import org.apache.activemq.util.ServiceSupport;
import org.jspecify.annotations.Nullable;
import sluice.spi.fleet.DelayRecorder;
import sluice.spi.fleet.ManagedBridge;

/**
 * Measures the round trip to another broker, on a connection of its own. It times a request that
 * the broker answers without doing anything. It does not log in, so it needs no rights and does not
 * count as a client.
 */
final class ConnectorProbe implements ManagedBridge.Spare {
  private static final int TIMEOUT_MILLIS = 30_000;

  /** After 30 s, a broker silently forgets an HTTP connection that has not logged in. */
  private static final long HTTP_LIFE_NANOS = SECONDS.toNanos(20);

  private final URI url;
  private final @Nullable SslContext tls;
  private final Executor threads;
  private final DelayRecorder delays;
  private final AtomicReference<@Nullable Transport> open = new AtomicReference<>();
  private volatile boolean closed;
  private volatile long connectedNanos;

  ConnectorProbe(URI url, @Nullable SslContext tls, Executor threads, DelayRecorder delays) {
    this.url = url;
    this.tls = tls;
    this.threads = threads;
    this.delays = delays;
  }

  /** Sends the request over any connection to a broker, and waits for the answer. */
  static void ask(Transport transport) throws IOException {
    if (transport.request(new FlushCommand(), TIMEOUT_MILLIS) == null) {
      throw new IOException("the far broker does not answer");
    }
  }

  @Override
  public DelayRecorder delayRecorder() {
    return delays;
  }

  @Override
  public void watch() {
    if (delays.startProbe()) {
      threads.execute(this::connectAndProbe);
    }
  }

  @Override
  public void close() {
    closed = true;
    threads.execute(this::disconnect);
  }

  private void connectAndProbe() {
    if (url.getScheme().startsWith("http")
        && System.nanoTime() - connectedNanos > HTTP_LIFE_NANOS) {
      disconnect();
    }
    try {
      Transport transport = open.get();
      ask(transport != null ? transport : connect());
      delays.answered();
    } catch (Exception | LinkageError unreachable) {
      disconnect();
      delays.failed();
    }
    if (closed) {
      disconnect();
    }
  }

  private Transport connect() throws Exception {
    SslContext.setCurrentSslContext(tls);
    try {
      Transport transport = TransportFactory.connect(url);
      open.set(transport);
      connectedNanos = System.nanoTime();
      transport.setTransportListener(new DefaultTransportListener());
      transport.start();
      ask(transport); // The first request waits for the handshake, so it is not timed.
      delays.restartProbe();
      return transport;
    } finally {
      SslContext.setCurrentSslContext(null);
    }
  }

  private void disconnect() {
    Transport transport = open.getAndSet(null);
    if (transport != null) {
      try {
        transport.oneway(new ShutdownInfo());
      } catch (IOException | RuntimeException gone) {
        // The notice only spares the other broker a warning.
      }
      ServiceSupport.dispose(transport);
    }
  }
}
