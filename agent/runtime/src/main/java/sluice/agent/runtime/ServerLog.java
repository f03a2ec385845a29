package sluice.agent.runtime;

import java.io.PrintStream;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * Writes to the log of an application server that has taken over standard error, and that would
 * otherwise file every line of Sluice's as an error.
 */
final class ServerLog {
  /** How much a line matters. */
  enum Severity {
    INFO,
    WARNING,
    SEVERE
  }

  private ServerLog() {}

  /**
   * False if there is no such log. A server takes over standard error after it has set up its log
   * manager, so Sluice is never the first to use that.
   */
  static boolean write(Severity severity, String line) {
    return System.getProperty("java.util.logging.manager") != null
        && System.err.getClass() != PrintStream.class
        && JavaLogging.write(severity, line);
  }

  /** A class of its own, since a runtime image may lack the logging module. */
  private static final class JavaLogging {
    static boolean write(Severity severity, String line) {
      // Tomcat has a set of loggers for each context class loader; the server's own is wanted.
      Thread thread = Thread.currentThread();
      ClassLoader own = thread.getContextClassLoader();
      thread.setContextClassLoader(ClassLoader.getSystemClassLoader());
      try {
        // A server removes its handlers as it shuts down.
        if (Logger.getLogger("").getHandlers().length == 0) {
          return false;
        }
        Logger.getLogger("sluice").logp(Level.parse(severity.name()), "sluice", "log", line);
        return true;
      } catch (RuntimeException brokenLog) {
        return false;
      } finally {
        thread.setContextClassLoader(own);
      }
    }
  }
}
