package sluice.spi.message;

/**
 * A read-only view of all that a policy can see of one message. Reading leaves the message as it
 * was.
 */
public interface MessageView extends Fields {
  long bodyBytes();

  int priority();

  /** The importance that {@code importance: inherit} gives the message. */
  default int inherited() {
    return priority();
  }

  boolean persistent();

  /** Whether the message can be dropped without breaking a guarantee of its session. */
  default boolean mayBeDropped() {
    return true;
  }

  /** How long it has waited in this broker and earlier ones; 0 anywhere else. */
  default long ageNanos() {
    return 0;
  }

  /** How long it had waited in other brokers when it came to this one. */
  default long carriedAgeNanos() {
    return 0;
  }

  /** Who sent it, or {@link Client#UNKNOWN}. */
  Client producer();

  /**
   * The code stored with the message for the importance that it was given when published, or 0 if
   * there is none.
   */
  default int storedImportanceCode() {
    return 0;
  }
}
