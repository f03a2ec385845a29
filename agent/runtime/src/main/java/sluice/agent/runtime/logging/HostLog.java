package sluice.agent.runtime.logging;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.thread.DaemonThreads;

/**
 * Writes lines to the host's logging if it is set up, and to standard error otherwise.
 *
 * <p>A caller may hold a lock of the broker's or of a class loader, which the host's logging may
 * need, as when an appender sends by JMS. So a thread of Sluice's makes all calls into that
 * logging. The caller waits briefly, to keep the line in order with the host's own. That thread
 * ends when it is idle, and the library is looked up anew for each line, so nothing here keeps a
 * class loader.
 */
public final class HostLog {
  /** The name of Sluice's logger. */
  static final String NAME = "sluice";

  /** A broker's configuration may let only its own packages log information. */
  private static final List<String> NAMES =
      Arrays.asList(
          NAME,
          "org.apache.activemq." + NAME,
          "org.apache.activemq.artemis.core.server." + NAME,
          "org.apache.qpid." + NAME);

  private static final long WAIT_MILLIS = 200;
  private static final long FLUSH_MILLIS = 2000;
  private static final long STUCK_NANOS = SECONDS.toNanos(5);
  private static final int MOST_WAITING = 1000;

  private final Function<@Nullable ClassLoader, Class<?>[]> initiatedBy;
  private final LongSupplier clock;

  /** The lines that are not written yet, oldest first. Guarded by this. */
  private final Deque<Line> waiting = new ArrayDeque<>();

  private @Nullable Thread writer;
  private volatile WeakReference<ClassLoader> host = new WeakReference<>(null);

  /**
   * Starts no thread yet.
   *
   * @param initiatedBy gives the classes that a loader has loaded; null is the bootstrap loader
   * @param clock monotonic nanoseconds
   */
  public HostLog(Function<@Nullable ClassLoader, Class<?>[]> initiatedBy, LongSupplier clock) {
    this.initiatedBy = initiatedBy;
    this.clock = clock;
  }

  /** From now on, uses the logging that this class loader sees. */
  public void use(@Nullable ClassLoader loader) {
    host = new WeakReference<>(loader);
  }

  /** As {@link #use}, unless a class loader is known already. */
  public void suggest(ClassLoader loader) {
    if (host.get() == null) {
      use(loader);
    }
  }

  public void write(Severity severity, String text) {
    if (!enqueue(new Line(severity, text, clock.getAsLong()))) {
      System.err.println(text);
    }
  }

  /** Waits for the lines under way as the JVM ends. What is left goes to standard error. */
  public void flush() {
    List<Line> left;
    synchronized (this) {
      awaitEmpty(FLUSH_MILLIS);
      left = new ArrayList<>(waiting);
      waiting.clear();
    }
    left.forEach(line -> System.err.println(line.text));
  }

  /** False for a line that the logging itself has caused, and while the logging is stuck. */
  private synchronized boolean enqueue(Line line) {
    Line oldest = waiting.peek();
    if (Thread.currentThread() == writer
        || waiting.size() == MOST_WAITING
        || (oldest != null && line.nanos - oldest.nanos > STUCK_NANOS)) {
      return false;
    }
    if (writer == null) {
      try {
        Thread fresh = DaemonThreads.create("log", this::writeAll);
        fresh.start();
        writer = fresh;
      } catch (RuntimeException | OutOfMemoryError noThread) {
        return false;
      }
    }
    waiting.add(line);
    if (oldest == null) {
      awaitEmpty(WAIT_MILLIS);
    }
    return true;
  }

  private synchronized void awaitEmpty(long millis) {
    long end = System.nanoTime() + MILLISECONDS.toNanos(millis);
    try {
      while (!waiting.isEmpty() && end - System.nanoTime() > 0) {
        NANOSECONDS.timedWait(this, end - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void writeAll() {
    for (Line line = next(null); line != null; line = next(line)) {
      if (!writeToHost(line)) {
        System.err.println(line.text);
      }
    }
  }

  /** Takes off the line that was written, and gives the next. Null ends the writer. */
  private synchronized @Nullable Line next(@Nullable Line written) {
    if (written != null) {
      waiting.remove(written);
    }
    if (waiting.isEmpty()) {
      writer = null;
      notifyAll();
    }
    return waiting.peek();
  }

  private boolean writeToHost(Line line) {
    ClassLoader loader = host.get();
    ClassLoader seeing = loader != null ? loader : ClassLoader.getSystemClassLoader();
    Thread.currentThread().setContextClassLoader(seeing);
    try {
      HostLogger.Factory library = LoggingLibraries.find(new LoadedClasses(seeing, initiatedBy));
      HostLogger logger = library == null ? null : loggerIn(library);
      if (logger != null) {
        // Old releases of Log4j 2 run the look-ups in any message, also one that a bridge hands on.
        logger.log(line.severity, line.text.replace("${", "$\\{"));
      }
      return logger != null;
    } catch (ReflectiveOperationException | RuntimeException | Error brokenLogging) {
      return false;
    } finally {
      Thread.currentThread().setContextClassLoader(HostLog.class.getClassLoader());
    }
  }

  /**
   * Null if the library takes no warning at all, as Log4j 2 before it is configured or once it has
   * stopped.
   */
  private static @Nullable HostLogger loggerIn(HostLogger.Factory library)
      throws ReflectiveOperationException {
    HostLogger own = library.named(NAME);
    // No configuration names this logger, so it has the level that all unknown ones get.
    HostLogger unknown = library.named(NAME + "-default");
    if (own.isEnabled(Severity.INFO)
        || unknown.isEnabled(Severity.INFO)
        || own.isEnabled(Severity.WARN) != unknown.isEnabled(Severity.WARN)) {
      return own;
    }
    for (String name : NAMES) {
      HostLogger logger = library.named(name);
      if (logger.isEnabled(Severity.INFO)) {
        return logger;
      }
    }
    return own.isEnabled(Severity.WARN) ? own : null;
  }

  private static final class Line {
    final Severity severity;
    final String text;
    final long nanos;

    Line(Severity severity, String text, long nanos) {
      this.severity = severity;
      this.text = text;
      this.nanos = nanos;
    }
  }
}
