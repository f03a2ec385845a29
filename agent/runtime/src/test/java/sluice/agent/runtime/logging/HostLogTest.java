package sluice.agent.runtime.logging;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import sluice.agent.runtime.StandardError;

/** With {@code java.util.logging}; {@code HostLoggingIT} has the other libraries. */
class HostLogTest {
  @RegisterExtension final StandardError standardError = new StandardError();

  private final Logger logger = Logger.getLogger("sluice");
  private final List<LogRecord> records = new CopyOnWriteArrayList<>();
  private final AtomicLong now = new AtomicLong();
  private final HostLog log = new HostLog(loader -> loaded(), now::get);
  private volatile boolean hasStarted = true;

  private Class<?>[] loaded() {
    return hasStarted ? new Class<?>[] {Logger.getLogger("").getClass()} : new Class<?>[0];
  }

  private void handle(Runnable alsoDo) {
    logger.setUseParentHandlers(false);
    logger.addHandler(
        new Handler() {
          @Override
          public void publish(LogRecord record) {
            records.add(record);
            alsoDo.run();
          }

          @Override
          public void flush() {}

          @Override
          public void close() {}
        });
  }

  @AfterEach
  void restoreTheLogger() {
    Stream.of(logger.getHandlers()).forEach(logger::removeHandler);
    logger.setUseParentHandlers(true);
    logger.setLevel(null);
  }

  private void write(Severity severity, String line) {
    log.write(severity, line);
    log.flush();
  }

  @Test
  void linesGoToStandardErrorUntilTheHostHasSetItsLoggingUp() {
    write(Severity.INFO, "only the JDK's handler");
    handle(() -> {});
    hasStarted = false;
    write(Severity.INFO, "not started");
    hasStarted = true;
    Stream.of(Severity.values()).forEach(severity -> write(severity, "set up"));

    assertThat(standardError.lines()).containsExactly("only the JDK's handler", "not started");
    assertThat(records)
        .map(LogRecord::getLevel)
        .containsExactly(Level.INFO, Level.WARNING, Level.SEVERE);
  }

  @Test
  void aLevelForSluicesLoggerIsObeyed() {
    handle(() -> {});
    logger.setLevel(Level.SEVERE);
    write(Severity.WARN, "unwanted");

    assertThat(records).isEmpty();
    assertThat(standardError.lines()).isEmpty();
  }

  @Test
  void textIsNeitherAFormatNorALookUp() {
    handle(() -> {});
    write(Severity.INFO, "{0} %s {} ${env:HOME}");

    assertThat(records.get(0).getMessage()).isEqualTo("{0} %s {} $\\{env:HOME}");
    assertThat(records.get(0).getParameters()).isNull();
  }

  @Test
  void aLineThatTheLoggingCausesDoesNotComeBackToIt() {
    handle(() -> log.write(Severity.INFO, "caused"));
    write(Severity.INFO, "first");

    assertThat(records).hasSize(1);
    assertThat(standardError.lines()).containsExactly("caused");
  }

  @Test
  void aHandlerThatThrowsLosesNoLine() {
    handle(
        () -> {
          throw new IllegalStateException();
        });
    write(Severity.INFO, "kept");

    assertThat(standardError.lines()).containsExactly("kept");
  }

  @Test
  void aHandlerThatNeedsTheCallersLockHoldsUpNobody() {
    Object lock = new Object();
    handle(
        () -> {
          synchronized (lock) {
            now.incrementAndGet();
          }
        });
    synchronized (lock) {
      log.write(Severity.INFO, "first");
      log.write(Severity.INFO, "second");
      now.addAndGet(SECONDS.toNanos(6));
      log.write(Severity.INFO, "while it is stuck");
    }
    log.flush();

    assertThat(records).map(LogRecord::getMessage).containsExactly("first", "second");
    assertThat(standardError.lines()).containsExactly("while it is stuck");
  }

  @Test
  void noClassLoaderIsKept() throws IOException {
    handle(() -> {});
    WeakReference<ClassLoader> undeployed = logIn(new URLClassLoader(new URL[0]));

    await()
        .until(
            () -> {
              System.gc();
              return undeployed.get() == null;
            });
    assertThat(records).hasSize(1);
  }

  private WeakReference<ClassLoader> logIn(URLClassLoader loader) throws IOException {
    try (loader) {
      log.use(loader);
      write(Severity.INFO, "deployed");
      return new WeakReference<>(loader);
    }
  }
}
