package sluice.testbed;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** A way to a broker that can be given delay, throttled and cut, in both directions. */
public final class Relay implements AutoCloseable {
  private static final int PACKET_BYTES = 8192;
  private static final int PACKETS_IN_FLIGHT = 256;
  private static final long RETRY_NANOS = 50_000_000;

  private final int port = Broker.freePort();
  private final int brokerPort;
  private volatile ServerSocket entrance;
  private volatile Thread acceptor;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final Set<Socket> abandoned = ConcurrentHashMap.newKeySet();
  private final AtomicLong carried = new AtomicLong();
  private volatile long delayNanos;
  private volatile double nanosPerByte;
  private volatile boolean cut;

  /** Whether a connection is kept waiting while the broker does not listen yet. */
  private volatile boolean awaitsBroker;

  public Relay(int brokerPort) throws IOException {
    this(brokerPort, false);
  }

  /**
   * For a link between brokers that start together. Until the far one first listens, connections
   * wait: one that is accepted and then closed would look to a cluster like a member that has
   * failed.
   */
  public static Relay toStartingBroker(int brokerPort) throws IOException {
    return new Relay(brokerPort, true);
  }

  private Relay(int brokerPort, boolean awaitsBroker) throws IOException {
    this.awaitsBroker = awaitsBroker;
    this.brokerPort = brokerPort;
    listen();
  }

  private void listen() throws IOException {
    ServerSocket opened = new ServerSocket(port, 100, InetAddress.getLoopbackAddress());
    entrance = opened;
    acceptor =
        Threads.start(
            "entrance",
            () -> {
              while (true) {
                accept(opened.accept(), brokerPort);
              }
            });
  }

  public int port() {
    return port;
  }

  public String url(String scheme) {
    return scheme + "://" + Broker.LOOPBACK + ":" + port();
  }

  /** Each way, so a round trip takes twice that. */
  public void delay(double millis) {
    delayNanos = (long) (millis * 1e6);
  }

  /** For each connection and direction. */
  public void throttle(double bytesPerSecond) {
    nanosPerByte = 1e9 / bytesPerSecond;
  }

  /** Ends its connections and refuses new ones, as a firewall does. */
  public void cut() throws IOException {
    cut = true;
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  /**
   * Stops listening, as a stopped broker does; its connections go on. A cluster waits half a minute
   * for a connection that was accepted and then closed, but tries a refused one again at once.
   */
  public void stopListening() throws IOException, InterruptedException {
    entrance.close();
    acceptor.join(); // The port stays bound until that thread has left accept().
  }

  /** Stops listening, and ends its connections. */
  public void interrupt() throws IOException, InterruptedException {
    stopListening();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  /** Undoes {@link #stopListening} and {@link #interrupt}. */
  public void listenAgain() throws IOException {
    listen();
  }

  /** Ends the clients' side of its connections, and leaves the broker's open and silent. */
  public void abandon() throws IOException {
    for (Socket socket : sockets) {
      if (socket.getLocalPort() != port()) {
        abandoned.add(socket);
      }
    }
    for (Socket socket : sockets) {
      if (socket.getLocalPort() == port()) {
        socket.close();
      }
    }
  }

  /** As the broker's kernel would in the end. */
  public void endAbandoned() throws IOException {
    for (Socket socket : abandoned) {
      socket.close();
    }
    abandoned.removeIf(Socket::isClosed);
  }

  /** Undoes delay, throttle and cut. */
  public void mend() {
    delayNanos = 0;
    nanosPerByte = 0;
    cut = false;
  }

  /** In both directions. */
  public long bytesCarried() {
    return carried.get();
  }

  @Override
  public void close() throws IOException {
    entrance.close();
    cut();
    endAbandoned();
  }

  private void accept(Socket client, int brokerPort) throws IOException {
    try {

      if (cut) {
        throw new IOException("cut");
      }
      Socket broker = connect(brokerPort);
      AtomicInteger directions = new AtomicInteger(2);
      forward(client, broker, directions);
      forward(broker, client, directions);
    } catch (IOException refused) {
      client.close();
    }
  }

  private Socket connect(int brokerPort) throws IOException {
    while (true) {
      try {
        Socket broker = new Socket(InetAddress.getLoopbackAddress(), brokerPort);
        awaitsBroker = false;
        return broker;
      } catch (ConnectException refused) {
        if (!awaitsBroker || cut) {
          throw refused;
        }
        Threads.sleepUntil(System.nanoTime() + RETRY_NANOS);
      }
    }
  }

  /** The end of one direction is passed on, and leaves the other open. */
  private void forward(Socket from, Socket to, AtomicInteger directions) throws IOException {
    from.setTcpNoDelay(true);
    sockets.add(from);
    BlockingQueue<Packet> inFlight = new ArrayBlockingQueue<>(PACKETS_IN_FLIGHT);
    Threads.start(
        "relay-in",
        () -> {
          byte[] bytes = new byte[PACKET_BYTES];
          long sentNanos = System.nanoTime();
          try {
            for (int n; (n = from.getInputStream().read(bytes)) >= 0; ) {
              sentNanos = Math.max(sentNanos, System.nanoTime()) + (long) (n * nanosPerByte);
              inFlight.put(new Packet(Arrays.copyOf(bytes, n), sentNanos + delayNanos));
            }
          } finally {
            inFlight.put(new Packet(new byte[0], System.nanoTime() + delayNanos));
          }
        });
    Threads.start(
        "relay-out",
        () -> {
          boolean broken = true;
          try {
            for (Packet packet = whenDue(inFlight.take());
                packet.bytes.length > 0;
                packet = whenDue(inFlight.take())) {
              to.getOutputStream().write(packet.bytes);
              carried.addAndGet(packet.bytes.length);
            }
            if (!abandoned.contains(to)) {
              to.shutdownOutput();
            }
            broken = false;
          } finally {
            inFlight.clear();
            if (broken || directions.decrementAndGet() == 0) {
              for (Socket socket : Arrays.asList(from, to)) {
                sockets.remove(socket);
                if (!abandoned.contains(socket)) {
                  socket.close();
                }
              }
            }
          }
        });
  }

  private static Packet whenDue(Packet packet) {
    Threads.sleepUntil(packet.dueNanos);
    return packet;
  }

  /** One with no bytes stands for the end of its direction. */
  private static final class Packet {
    final byte[] bytes;
    final long dueNanos;

    Packet(byte[] bytes, long dueNanos) {
      this.bytes = bytes;
      this.dueNanos = dueNanos;
    }
  }
}
