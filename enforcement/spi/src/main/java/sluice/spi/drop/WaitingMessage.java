package sluice.spi.drop;

import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.MessageView;

/**
 * A message that waits in a queue or subscription, as the drop rules see it. Valid until one scan
 * and its drops are done.
 */
public interface WaitingMessage extends MessageView {
  Address address();

  /** A number that identifies it within its queue. A later arrival mostly has a higher one. */
  long stamp();

  long wireBytes();

  /**
   * Whether it is in a group or has been with a consumer, so that nothing replaces it and it
   * replaces nothing.
   */
  boolean isPinned();

  /** The key of its producer's client; null if that is not known. */
  @Nullable String producerKey();

  /** Equal for two messages if one may take the other's place. */
  Object standing();

  /** For a message that arrived before tracking began: its age according to the provider, or 0. */
  default long storedAgeNanos() {
    return 0;
  }
}
