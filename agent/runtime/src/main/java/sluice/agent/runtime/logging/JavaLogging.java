package sluice.agent.runtime.logging;

import java.util.List;
import java.util.function.Supplier;
import java.util.logging.ConsoleHandler;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A logger of {@code java.util.logging}. This class loads only once the host has started that, so a
 * runtime image may lack the module.
 */
final class JavaLogging implements HostLogger {
  private final String name;

  JavaLogging(String name) {
    this.name = name;
  }

  /** A server removes its handlers as it shuts down. */
  static boolean hasHandlers() {
    return !handlers().isEmpty();
  }

  /** Whether the host has done more than leave the JDK's own handler on standard error. */
  static boolean isConfigured() {
    boolean hasOwnFile = System.getProperty("java.util.logging.config.file") != null;
    return handlers().stream()
        .anyMatch(handler -> hasOwnFile || handler.getClass() != ConsoleHandler.class);
  }

  @Override
  public boolean isEnabled(Severity severity) {
    return asServer(() -> Logger.getLogger(name).isLoggable(levelOf(severity)));
  }

  @Override
  public void log(Severity severity, String line) {
    asServer(
        () -> {
          Logger.getLogger(name).logp(levelOf(severity), HostLog.NAME, "log", line);
          return true;
        });
  }

  private static List<Handler> handlers() {
    return asServer(
        () ->
            Stream.of("", HostLog.NAME)
                .flatMap(each -> Stream.of(Logger.getLogger(each).getHandlers()))
                .collect(Collectors.toList()));
  }

  /** Tomcat has a set of loggers for each context class loader; the server's own is wanted. */
  private static <T> T asServer(Supplier<T> work) {
    Thread thread = Thread.currentThread();
    ClassLoader own = thread.getContextClassLoader();
    thread.setContextClassLoader(ClassLoader.getSystemClassLoader());
    try {
      return work.get();
    } finally {
      thread.setContextClassLoader(own);
    }
  }

  private static Level levelOf(Severity severity) {
    return severity == Severity.INFO
        ? Level.INFO
        : severity == Severity.WARN ? Level.WARNING : Level.SEVERE;
  }
}
