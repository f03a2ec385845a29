package sluice.agent.classic.adapter.ingress;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.transport.TransportFilter;
import org.apache.activemq.transport.tcp.TcpTransport;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Members;
import sluice.enforcement.Intake;

/**
 * The reading side of one connection, which stops between two commands while a producer on it owes.
 */
final class Reader {
  /** Well under any useful inactivity timeout. */
  static final long SIGN_OF_LIFE_MILLIS = 200;

  /** The reader that this thread is working for. */
  static final ThreadLocal<@Nullable Reader> CURRENT = new ThreadLocal<>();

  /** These belong to whichever thread is reading. */
  private final List<Intake> indebted = new ArrayList<>(1);

  private long pausedAtNanos;
  private boolean everPaused;

  /** Does nothing on a thread that reads no socket, as for a connection inside the JVM. */
  static void pauseUntilPaid(Intake intake) {
    Reader reader = CURRENT.get();
    if (reader != null && !reader.indebted.contains(intake)) {
      reader.indebted.add(intake);
      reader.everPaused = true;
      reader.pausedAtNanos = System.nanoTime();
    }
  }

  boolean mustPause() {
    return !indebted.isEmpty();
  }

  boolean pausedLately() {
    return everPaused && System.nanoTime() - pausedAtNanos < SECONDS.toNanos(10);
  }

  /** Hands the reading over to the action, which runs once every debt is paid. */
  void resumeWith(Runnable action) {
    AtomicInteger left = new AtomicInteger(indebted.size());
    List<Intake> owing = new ArrayList<>(indebted);
    indebted.clear();
    owing.forEach(
        intake ->
            intake.whenPaid(
                () -> {
                  if (left.decrementAndGet() == 0) {
                    action.run();
                  }
                }));
  }

  /** The broker takes a connection for dead if its count of bytes stands still. */
  static void showSignOfLife(TcpTransport transport) {
    Members.increment(transport, "receiveCounter");
    for (Object above = transport.getTransportListener();
        above instanceof TransportFilter;
        above = ((TransportFilter) above).getTransportListener()) {
      if (above.getClass().getSimpleName().equals("AmqpTransportFilter")) {
        Members.increment(
            Members.read(above, "protocolConverter", "protonTransport"), "_bytesInput");
      }
    }
  }
}
