package sluice.agent.classic.adapter.ingress;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.TransportConnection;
import org.apache.activemq.broker.region.RegionBroker;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.reflect.RequiredMembers;

/**
 * Hooks that let a paused connection deliver the sends that have arrived, before the broker ends
 * it. The stock broker would have read them long before.
 */
public final class ClosingHooks {
  private static final long POLL_MILLIS = 100;

  /** A socket counts as read to its end after this long without a message. */
  private static final long QUIET_NANOS = SECONDS.toNanos(1);

  /** How long a socket is read for a producer that goes on sending. */
  private static final long SOCKET_NANOS = SECONDS.toNanos(5);

  /** What was read ahead is given up if the broker takes none of it for this long. */
  private static final long STUCK_NANOS = SECONDS.toNanos(30);

  private ClosingHooks() {}

  /**
   * Puts off the end of a connection with unread sends, as after a failed write to a client that
   * has closed. True if it is put off; the broker is then asked to stop it again later.
   */
  public static boolean finishesReadingFirst(TransportConnection connection) {
    try {
      ConnectionReader reader = ConnectionReader.of(connection);
      if (reader == null || reader.finished || !(reader.pausedLately() || reader.hasReadAhead())) {
        ConnectionReader.discard(connection);
        return false;
      }
      if (!reader.finishing) {
        stopWhenRead(connection, reader, new Drain(reader));
        reader.finishing = true;
        reader.resumeIfFree();
      }
      return true;
    } catch (Throwable fault) {
      LOG.fault("ending a paused connection", fault);
      return false;
    }
  }

  /**
   * Stops the old connection of a client id that a new one takes over, and waits a while for that.
   * The new client needs the old connection's subscriptions to be gone.
   */
  public static void stealLink(TransportConnection old, Throwable cause, RegionBroker broker) {
    old.stopAsync(cause);
    try {
      ConnectionReader reader = ConnectionReader.of(old);
      if (reader != null && reader.finishing) {
        CountDownLatch stopped =
            (CountDownLatch)
                RequiredMembers.read(
                    RequiredMembers.field(TransportConnection.class, "stopped"), old);
        boolean unused = stopped.await(SOCKET_NANOS, NANOSECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (Throwable fault) {
      LOG.fault("ending a paused connection", fault);
    }
  }

  /**
   * Reads the paused connections' remaining sends before the broker stops, since a stopping broker
   * refuses every send.
   */
  public static void brokerStopping(BrokerService broker) {
    List<ConnectionReader> paused = new ArrayList<>();
    try {
      List<Drain> drains = new ArrayList<>();
      for (ConnectionReader reader : ConnectionReader.allThatPaused()) {
        if (reader.mustPause() || reader.hasReadAhead()) {
          paused.add(reader);
          drains.add(new Drain(reader));
          reader.flushing = true;
          reader.resumeIfFree();
        }
      }
      while (!drains.isEmpty()) {
        MILLISECONDS.sleep(POLL_MILLIS);
        drains.removeIf(Drain::isOver);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (Throwable fault) {
      LOG.fault("ending a paused connection", fault);
    } finally {
      paused.forEach(reader -> reader.flushing = false);
    }
  }

  private static void stopWhenRead(
      TransportConnection connection, ConnectionReader reader, Drain drain) {
    AGENT.after(
        POLL_MILLIS,
        () -> {
          if (drain.isOver()) {
            reader.finished = true;
            BrokerInternals.asHost(connection::stopAsync);
          } else {
            stopWhenRead(connection, reader, drain);
          }
        });
  }

  /** The reading of one connection's remaining sends: first those read ahead, then the socket's. */
  private static final class Drain {
    private final ConnectionReader reader;
    private long readAheadNanos = System.nanoTime();

    Drain(ConnectionReader reader) {
      this.reader = reader;
      reader.activeNanos = readAheadNanos;
      boolean unused = reader.handBack(); // It reads no further ahead.
    }

    boolean isOver() {
      long now = System.nanoTime();
      if (reader.hasReadAhead()) {
        readAheadNanos = now;
        return now - reader.activeNanos > STUCK_NANOS;
      }
      return now - reader.activeNanos > QUIET_NANOS || now - readAheadNanos > SOCKET_NANOS;
    }
  }
}
