package sluice.spi.message;

import java.util.Collection;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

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

  /** The names of its properties, for a diagnosis. It may be slow. */
  default Collection<String> propertyNames() {
    return Collections.emptyList();
  }

  /** Opens its body for a diagnosis; null unless that is text or bytes. */
  default BodyField.@Nullable Body openBody() throws Exception {
    return null;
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
