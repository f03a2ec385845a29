package sluice.agent.runtime.logging;

/** One named logger of the host's logging library. */
interface HostLogger {
  /** Finds the loggers of one library. */
  interface Factory {
    HostLogger named(String name) throws ReflectiveOperationException;
  }

  boolean isEnabled(Severity severity) throws ReflectiveOperationException;

  /** Hands over the line as a message without parameters, so that it is no format string. */
  void log(Severity severity, String line) throws ReflectiveOperationException;
}
