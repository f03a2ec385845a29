package sluice.agent.classic.adapter.ingress;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.activemq.broker.TransportConnection;
import org.apache.activemq.transport.TransportFilter;
import org.apache.activemq.transport.tcp.TcpTransport;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.PackagePrefixes;
import sluice.agent.reflect.RequiredMembers;
import sluice.agent.reflect.SideTable;
import sluice.spi.host.DetachAction;
import sluice.spi.ingress.PausedReadRate;
import sluice.spi.ingress.ProducerGate;

/**
 * Pauses the reading of one connection, between two commands, while a producer on it is over its
 * limit.
 */
final class ConnectionReader implements DetachAction {
  /**
   * How often a paused connection is shown to be alive. Well under any useful inactivity timeout.
   */
  static final long SIGN_OF_LIFE_MILLIS = 200;

  /** The reader that this thread is working for. */
  static final ThreadLocal<@Nullable ConnectionReader> CURRENT = new ThreadLocal<>();

  /**
   * The readers that have ever paused. A reader can lead to its connection, so it is held weakly.
   */
  private static final SideTable<TransportConnection, Paused> PAUSED =
      new SideTable<>(paused -> paused.ahead.discard());

  private static final Set<ConnectionReader> ALL_PAUSED =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private final Set<ProducerGate> indebted = ConcurrentHashMap.newKeySet(1);
  private final AtomicReference<@Nullable Runnable> onResume = new AtomicReference<>();

  /** The bytes read ahead; null until the connection first pauses. */
  volatile @Nullable SocketReadAhead ahead;

  /** The replacement input of a connection with a thread of its own, once it has paused. */
  @Nullable ReadAheadStream stream;

  /** The socket of a connection that shares its threads, once a read of it was put off. */
  volatile WeakReference<@Nullable SocketChannel> channel = new WeakReference<>(null);

  /** Whether the broker must read again without waiting for the selector. */
  volatile boolean mustReadAgain;

  /** Set once the broker wants to end the connection. What has arrived is then read at once. */
  volatile boolean finishing;

  /** Set while a broker of this JVM is about to stop. What has arrived is then read at once. */
  volatile boolean flushing;

  /** Set once the remaining sends are read, so that the connection may end. */
  volatile boolean finished;

  /** When a message last passed because it could not pause. */
  volatile long activeNanos;

  private volatile long pausedAtNanos;
  private volatile boolean handsBack = true;

  static @Nullable ConnectionReader of(TransportConnection connection) {
    Paused paused = PAUSED.get(connection);
    return paused == null ? null : paused.reader.get();
  }

  static List<ConnectionReader> allThatPaused() {
    return Arrays.asList(ALL_PAUSED.toArray(new ConnectionReader[0]));
  }

  /** Frees what was read ahead, once the connection has ended. */
  static void discard(TransportConnection connection) {
    Paused paused = PAUSED.get(connection);
    if (paused != null) {
      paused.ahead.discard();
    }
  }

  /**
   * Pauses the connection that this thread reads until the gate's debt is paid. Does nothing on a
   * thread that reads no socket, as for a connection inside the JVM.
   */
  static void pauseUntilPaid(ProducerGate gate, TransportConnection connection) {
    ConnectionReader reader = CURRENT.get();
    if (reader == null) {
      return;
    }
    reader.pausedAtNanos = System.nanoTime();
    SocketReadAhead ahead = reader.ahead;
    if (ahead == null) {
      ahead = new SocketReadAhead();
      reader.ahead = ahead;
      PAUSED.put(connection, null, new Paused(reader, ahead));
      ALL_PAUSED.add(reader);
    }
    if (reader.handsBack) {
      reader.handsBack = false;
      ahead.suspend(false);
      AGENT.onDetach(reader);
    }
    if (reader.indebted.add(gate)) {
      gate.whenPaid(
          () -> {
            reader.indebted.remove(gate);
            reader.pausedAtNanos = System.nanoTime();
            reader.resumeIfFree();
          });
    }
  }

  /** Whether the message that this thread has read must pass, whatever its producer's debt. */
  static boolean cannotPause() {
    ConnectionReader reader = CURRENT.get();
    if (reader == null || !reader.isForcedOn()) {
      return false;
    }
    reader.activeNanos = System.nanoTime();
    if (!reader.finishing && !reader.flushing) {
      PausedReadRate.reportOverflow(LOG);
    }
    return true;
  }

  boolean mustPause() {
    return !indebted.isEmpty() && !isForcedOn();
  }

  boolean pausedLately() {
    return ahead != null
        && (!indebted.isEmpty()
            || isForcedOn()
            || System.nanoTime() - pausedAtNanos < SECONDS.toNanos(10));
  }

  boolean hasReadAhead() {
    SocketReadAhead unread = ahead;
    return unread != null && !unread.isEmpty();
  }

  /**
   * Stops reading ahead, and returns whether the broker has taken every byte. Without the hooks the
   * broker reads the socket itself, so no bytes may be left in memory.
   */
  @Override
  public boolean handBack() {
    handsBack = true;
    requireNonNull(ahead).suspend(true);
    return !hasReadAhead();
  }

  /** Reads for a connection that shares its threads. 0 ends the broker's loop. */
  int read(SocketChannel socket, ByteBuffer buffer) throws IOException {
    SocketReadAhead unread = ahead;
    if (unread == null) {
      return socket.read(buffer);
    }
    // A timer of the last pause may still be reading ahead.
    synchronized (unread) {
      if (unread.isCutShort()) {
        return -1;
      }
      if (pausedLately()) {
        unread.fillFrom(socket::read);
      }
      if (mustPause()) {
        channel = new WeakReference<>(socket);
        mustReadAgain = true;
        return 0;
      }
      boolean direct = unread.isEmpty();
      int read = direct ? socket.read(buffer) : unread.drainTo(buffer);
      if (direct) {
        unread.bypassed(read);
      }
      mustReadAgain = read > 0;
      return read;
    }
  }

  /** Hands the reading over to the action, which runs once the connection need not pause. */
  void resumeWith(Runnable action) {
    onResume.set(action);
    resumeIfFree();
  }

  void resumeIfFree() {
    Runnable action = mustPause() ? null : onResume.getAndSet(null);
    if (action != null) {
      action.run();
    }
  }

  private boolean isForcedOn() {
    SocketReadAhead unread = ahead;
    return finishing || flushing || (unread != null && unread.overflows());
  }

  /**
   * Raises the transport's count of received bytes. The broker takes a connection for dead if that
   * stands still.
   */
  static void showSignOfLife(TcpTransport transport) {
    RequiredMembers.increment(
        transport, PackagePrefixes.TRANSPORT + "tcp.TcpTransport#receiveCounter");
    for (Object above = transport.getTransportListener();
        above instanceof TransportFilter;
        above = ((TransportFilter) above).getTransportListener()) {
      if (above.getClass().getSimpleName().equals("AmqpTransportFilter")) {
        RequiredMembers.increment(
            RequiredMembers.read(
                above,
                PackagePrefixes.AMQP + "AmqpTransportFilter#protocolConverter",
                PackagePrefixes.AMQP + "protocol.AmqpConnection#protonTransport"),
            PackagePrefixes.PROTON + "TransportImpl#_bytesInput");
      }
    }
  }

  private static final class Paused {
    final WeakReference<ConnectionReader> reader;
    final SocketReadAhead ahead;

    Paused(ConnectionReader reader, SocketReadAhead ahead) {
      this.reader = new WeakReference<>(reader);
      this.ahead = ahead;
    }
  }
}
