package sluice.spi.application;

import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.MessageView;

/**
 * A message that an application sends, receives or browses, as the gates see it. Reading never
 * throws, and leaves the message as it was.
 */
public interface GatedMessage extends MessageView {
  Address address();

  /** The producer, consumer or browser that it goes through. */
  Endpoint endpoint();

  /** Notes that it has passed a limit, in case the application hands it to another listener. */
  void markCharged();

  /** The size of its body and properties. */
  long bytes();

  @Nullable Address replyTo();

  /** Its JMSTimestamp, or 0. */
  long sentMillis();

  /** Whether the provider says that the endpoint is closed. */
  default boolean isEndpointClosed() {
    return false;
  }
}
