package sluice.testbed;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A narrow pipe from a broker to its clients, made in user space. All connections share one rate
 * and one first-in, first-out buffer, which they fill in turns, much as TCP flows share a router's.
 * The way back is not slowed.
 */
public final class ThinLink implements AutoCloseable {
  private static final int PACKET_BYTES = 1500;

  private final ServerSocket entrance = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final BlockingQueue<Packet> buffer = new LinkedBlockingQueue<>();
  private final Semaphore room;
  private final AtomicLong carried = new AtomicLong();
  private final AtomicLong returned = new AtomicLong();
  private final Thread wire;
  private volatile boolean frozen;
  private volatile double nanosPerByte;

  /** The buffer holds half a second. */
  public ThinLink(int brokerPort, double bytesPerSecond) throws IOException {
    room = new Semaphore((int) Math.min(1 << 24, Math.max(PACKET_BYTES, bytesPerSecond / 2)), true);
    changeRate(bytesPerSecond);
    wire = Threads.start("wire", this::carry);
    Threads.start(
        "entrance",
        () -> {
          while (true) {
            connect(entrance.accept(), new Socket(InetAddress.getLoopbackAddress(), brokerPort));
          }
        });
  }

  /** A link that only counts. */
  public static ThinLink unlimited(int brokerPort) throws IOException {
    return new ThinLink(brokerPort, Double.POSITIVE_INFINITY);
  }

  public int port() {
    return entrance.getLocalPort();
  }

  public String url() {
    return "tcp://" + Broker.LOOPBACK + ":" + port();
  }

  /** The buffer keeps its size in bytes. */
  public void changeRate(double bytesPerSecond) {
    nanosPerByte = 1e9 / bytesPerSecond;
  }

  /** Stops reading from the broker, as a client's suspended machine does. */
  public void freeze() {
    frozen = true;
  }

  /** The bytes that have gone towards the clients. */
  public long bytesCarried() {
    return carried.get();
  }

  /** The bytes that have gone towards the broker. */
  public long bytesReturned() {
    return returned.get();
  }

  @Override
  public void close() throws IOException {
    entrance.close();
    wire.interrupt();
    room.release(Integer.MAX_VALUE / 2);
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  private void connect(Socket client, Socket broker) throws IOException {
    for (Socket socket : Arrays.asList(client, broker)) {
      socket.setTcpNoDelay(true);
      sockets.add(socket);
    }
    Threads.start(
        "up",
        () -> {
          try (OutputStream out = broker.getOutputStream()) {
            byte[] bytes = new byte[8192];
            for (int n; (n = client.getInputStream().read(bytes)) >= 0; ) {
              returned.addAndGet(n);
              out.write(bytes, 0, n);
            }
          }
        });
    Threads.start(
        "down",
        () -> {
          InputStream in = new BufferedInputStream(broker.getInputStream());
          byte[] bytes = new byte[PACKET_BYTES];
          try {
            for (int n; (n = in.read(bytes)) >= 0; ) {
              room.acquire(frozen ? Integer.MAX_VALUE / 2 : n);
              buffer.add(new Packet(client, Arrays.copyOf(bytes, n)));
            }
          } finally {
            buffer.add(new Packet(client, new byte[0]));
          }
        });
  }

  private void carry() throws InterruptedException {
    long busyUntil = System.nanoTime();
    while (true) {
      Packet packet = buffer.take();
      busyUntil =
          Math.max(busyUntil, packet.arrivedNanos) + (long) (packet.bytes.length * nanosPerByte);
      Threads.sleepUntil(busyUntil);
      room.release(packet.bytes.length);
      carried.addAndGet(packet.bytes.length);
      try {
        if (packet.bytes.length == 0) {
          packet.to.close();
        } else {
          packet.to.getOutputStream().write(packet.bytes);
        }
      } catch (IOException clientGone) {
        // The link serves the others.
      }
    }
  }

  /** One with no bytes stands for the end of its connection. */
  private static final class Packet {
    final Socket to;
    final byte[] bytes;
    final long arrivedNanos = System.nanoTime();

    Packet(Socket to, byte[] bytes) {
      this.to = to;
      this.bytes = bytes;
    }
  }
}
