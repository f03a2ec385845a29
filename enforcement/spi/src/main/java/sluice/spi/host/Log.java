package sluice.spi.host;

/** Sluice's log and the output of {@code status}. No method throws. */
public interface Log {
  void say(String message);

  /** Logs something that the operator should act on. */
  default void warn(String message) {
    say(message);
  }

  /** Logs a warning, unless one was already logged on the same topic. */
  void once(String topic, String message);

  /**
   * Reports a fault in Sluice. Each is counted, and the first for each place and exception class is
   * logged.
   */
  void fault(String where, Throwable fault);

  /** Logs once why a provider, or part of one, runs unmanaged. */
  void unmanaged(String topic, String reason);

  /**
   * Says once, in the log and in {@code status}, that Sluice does not sort or pace some traffic
   * because that would not be safe. The sentence names the traffic and the reason.
   */
  void leftAlone(String topic, String sentence);

  /** The failure's message, skipping exceptions that only wrap their cause. */
  static String reasonOf(Throwable failure) {
    String message = failure.getMessage();
    Throwable cause = failure.getCause();
    if (cause != null && (message == null || message.equals(cause.toString()))) {
      return reasonOf(cause);
    }
    return message == null || failure instanceof Error ? failure.toString() : message;
  }
}
