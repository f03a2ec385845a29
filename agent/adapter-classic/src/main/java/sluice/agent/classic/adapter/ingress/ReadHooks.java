package sluice.agent.classic.adapter.ingress;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.transport.nio.SelectorManager;
import org.apache.activemq.transport.nio.SelectorSelection;
import org.apache.activemq.transport.nio.SelectorWorker;
import org.apache.activemq.transport.tcp.TcpTransport;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.PackagePrefixes;
import sluice.agent.reflect.RequiredMembers;
import sluice.agent.reflect.SideTable;

/**
 * Hooks that pause the reading of a connection, outside all of the broker's locks. A connection's
 * own thread waits. A shared thread leaves, and the socket is not selected meanwhile.
 */
public final class ReadHooks {
  /**
   * The most bytes in one read of a connection that has paused lately. A read can hold many small
   * messages, and all of them pass before the next pause.
   */
  private static final int PACED_READ_BYTES = 256;

  private static final SideTable<SelectorSelection, ConnectionReader> SELECTED = new SideTable<>();

  private ReadHooks() {}

  /** On a connection's own thread, before each command. */
  public static void reading(TcpTransport transport) {
    ConnectionReader reader = ConnectionReader.CURRENT.get();
    if (reader == null) {
      ConnectionReader.CURRENT.set(new ConnectionReader());
    } else if (reader.ahead != null && reader.pausedLately()) {
      try {
        pause(transport, reader);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      } catch (Throwable fault) {
        LOG.fault("pausing a connection", fault);
      }
    }
  }

  private static void pause(TcpTransport transport, ConnectionReader reader)
      throws InterruptedException {
    ReadAheadStream stream = reader.stream;
    if (stream == null) {
      stream = new ReadAheadStream(transport, requireNonNull(reader.ahead));
      stream.installIn(transport);
      reader.stream = stream;
    }
    stream.readAhead();
    if (reader.hasReadAhead()) {
      ConnectionReader.showSignOfLife(
          transport); // The broker counts only what it reads from the socket.
    }
    if (reader.mustPause()) {
      CountDownLatch resumed = new CountDownLatch(1);
      reader.resumeWith(resumed::countDown);
      while (!resumed.await(ConnectionReader.SIGN_OF_LIFE_MILLIS, MILLISECONDS)
          && transport.isStarted()) {
        ConnectionReader.showSignOfLife(transport);
        stream.readAhead();
        reader.resumeIfFree();
      }
    }
  }

  /** On a shared thread, for a socket that has something to read. */
  public static void select(
      SelectorManager.Listener listener, SelectorSelection selection, SelectorSelection self) {
    ConnectionReader reader = SELECTED.get(selection);
    ConnectionReader.CURRENT.set(
        reader != null ? reader : SELECTED.put(selection, null, new ConnectionReader()));
    try {
      listener.onSelect(selection);
    } finally {
      ConnectionReader.CURRENT.remove();
    }
  }

  /**
   * Replaces the broker's read of a socket. During a pause it returns 0, which ends the broker's
   * loop.
   */
  public static int read(SocketChannel socket, ByteBuffer buffer, Object transport)
      throws IOException {
    ConnectionReader reader = ConnectionReader.CURRENT.get();
    if (reader == null || !reader.pausedLately()) {
      return readWhole(socket, buffer, transport);
    }
    int limit = buffer.limit();
    buffer.limit(Math.min(limit, buffer.position() + PACED_READ_BYTES));
    try {
      return readWhole(socket, buffer, transport);
    } finally {
      buffer.limit(limit);
    }
  }

  /** As {@link #read}, where the broker reads no further than one command or record anyway. */
  public static int readWhole(SocketChannel socket, ByteBuffer buffer, Object transport)
      throws IOException {
    ConnectionReader reader = ConnectionReader.CURRENT.get();
    return reader == null ? socket.read(buffer) : reader.read(socket, buffer);
  }

  /**
   * Puts off, during a pause, the request to select the socket again that the broker makes after
   * each read.
   */
  public static void enableUnlessPaused(
      SelectorWorker worker, Runnable enable, SelectorSelection selection) {
    ConnectionReader reader = SELECTED.get(selection);
    if (reader == null || !(reader.mustPause() || reader.mustReadAgain)) {
      worker.addIoTask(enable);
      return;
    }
    reader.mustReadAgain = false;
    AtomicBoolean paused = new AtomicBoolean(true);
    reader.resumeWith(
        () -> {
          paused.set(false);
          BrokerInternals.asHost(() -> resume(selection));
        });
    if (paused.get()) {
      keepAlive(selection, reader, paused);
    }
  }

  /**
   * Reads without waiting for the selector, since a decrypting transport may have buffered data.
   */
  private static void resume(SelectorSelection selection) {
    SelectorManager.getInstance()
        .getChannelExecutor()
        .execute(
            () -> {
              try {
                selection.onSelect();
                selection.enable();
              } catch (Throwable failure) {
                selection.onError(failure);
              }
            });
  }

  private static void keepAlive(
      SelectorSelection selection, ConnectionReader reader, AtomicBoolean paused) {
    try {
      AGENT.after(
          ConnectionReader.SIGN_OF_LIFE_MILLIS, () -> whilePaused(selection, reader, paused));
    } catch (Throwable fault) {
      LOG.fault("pausing a connection", fault);
    }
  }

  private static void whilePaused(
      SelectorSelection selection, ConnectionReader reader, AtomicBoolean paused) {
    try {
      if (paused.get()) {
        ConnectionReader.showSignOfLife(
            (TcpTransport)
                RequiredMembers.read(
                    selection,
                    PackagePrefixes.TRANSPORT + "nio.SelectorSelection#listener",
                    PackagePrefixes.TRANSPORT + "nio.NIOTransport$1#this$0"));
        SocketChannel socket = reader.channel.get();
        if (socket != null) {
          SocketReadAhead ahead = requireNonNull(reader.ahead);
          synchronized (ahead) {
            // Once the broker reads again, it would not hear of bytes that were taken here.
            if (paused.get()) {
              ahead.fillFrom(socket::read);
            }
          }
          reader.resumeIfFree();
        }
        keepAlive(selection, reader, paused);
      }
    } catch (RuntimeException | LinkageError fault) {
      LOG.fault("pausing a connection", fault);
    }
  }
}
