package sluice.spi.dispatch;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import sluice.spi.drop.DropController;
import sluice.spi.drop.WaitingMessage;
import sluice.spi.message.MessageView;
import sluice.spi.order.QueueScheduler;
import sluice.spi.shape.ShapeableMessage;

/** A message that a provider is about to send to a consumer. Valid only during the call. */
public interface OutboundMessage extends MessageView {
  int NO_WINDOW = -1;

  /** Its size on the wire. */
  long wireBytes();

  /** Roughly how many messages are ready for this consumer, this one included. */
  int backlog();

  /** The time since it reached the provider. */
  long waitedMicros();

  @Override
  default long ageNanos() {
    return TimeUnit.MICROSECONDS.toNanos(waitedMicros()) + carriedAgeNanos();
  }

  /** Its entry in its queue's scheduler; null if that queue has none. */
  default QueueScheduler.@Nullable Entry<?> scheduled() {
    return null;
  }

  /**
   * How many messages the consumer has not finished with; or {@link #NO_WINDOW} if holding this one
   * for a window would do harm.
   *
   * @param auto false if the policy gave a number
   */
  default int inFlight(boolean auto) {
    return NO_WINDOW;
  }

  /**
   * As {@link #inFlight}, for timing round trips; {@link #NO_WINDOW} if an acknowledgement might
   * not come from the far end of the link.
   */
  default int unacknowledged() {
    return NO_WINDOW;
  }

  /** Whether earlier messages still wait inside the provider for the consumer's socket. */
  default boolean isClogged() {
    return false;
  }

  /** The drop controller of its queue or subscription; null if nothing may be dropped from that. */
  default @Nullable DropController dropController() {
    return null;
  }

  /** See {@link WaitingMessage#stamp}. */
  default long stamp() {
    return 0;
  }

  /** See {@link WaitingMessage#producerKey}. */
  default @Nullable String publisher() {
    return null;
  }

  /** See {@link WaitingMessage#storedAgeNanos}. */
  default long storedAgeNanos() {
    return 0;
  }

  /**
   * Whether it is the provider's own traffic, which never waits and counts toward no policy's
   * limit.
   */
  default boolean isControl() {
    return false;
  }

  /** Where its delivery is recorded; null if the provider will not report its settlement. */
  default @Nullable Deliveries deliveries() {
    return null;
  }

  /** Identifies it within its {@link #deliveries}. */
  default Object id() {
    return stamp();
  }

  /** The message as shapers can read it; null if this consumer must get the original. */
  default @Nullable ShapeableMessage shapeable() {
    return null;
  }

  /** How much of that size is charged now, if the rest will be asked for in parts. */
  default long chargedAtOnce(long bytes) {
    return bytes;
  }
}
