package sluice.spi.dispatch;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.order.QueueScheduler;
import sluice.spi.shape.ShapedVersion;

/**
 * Decides whether the next message may be sent to a consumer now. An adapter has one gate for each
 * consumer and each place that its messages come from, and asks it before every message, in order.
 *
 * <p>The provider's own lock must keep calls to the gate apart. They never block, and with capacity
 * to spare and no window they take no lock and allocate nothing.
 */
public interface ConsumerGate {
  /**
   * Whether the message may go now; if so it is charged. If not, the provider keeps it and offers
   * this gate nothing behind it. The dispatch trigger will be woken, except that after an
   * acknowledgement the provider must try again by itself.
   */
  boolean admit(Address address, OutboundMessage message, Deferral deferral);

  /** As the other {@code admit}, for a message that can wait. */
  default boolean admit(Address address, OutboundMessage message) {
    return admit(address, message, Deferral.ANY);
  }

  /** The copy to send in place of the message that was just admitted; null to send the original. */
  @Nullable ShapedVersion takeShaped();

  /**
   * As {@link #admit}, for a further piece of a message that was admitted: it counts only as bytes.
   */
  boolean admitPart(Address address, OutboundMessage part);

  /** For a consumer whose acknowledgements do not follow its work: it gets no window. */
  void ignoreAcknowledgements();

  /**
   * Names the scheduler of its queue, if that has one, so that a report can say what waits there.
   */
  void takesFrom(Supplier<@Nullable QueueScheduler<?>> scheduler);

  /**
   * Notes for reports whether the adapter keeps a message from this consumer without asking the
   * gate, because it has content to remove and the adapter cannot shape.
   */
  void noteWithheld(boolean isWithheld);

  /** Matches the policies for an address ahead of its first message. */
  void prepare(Address address);

  /**
   * Whether a message waits here for a limit, a pause, a shaper or a drop scan. Any thread may ask.
   */
  boolean isWaiting();

  /**
   * Whether the latest refusal was for a full window, which is the consumer's doing. Any thread may
   * ask.
   */
  boolean waitsForWindow();

  /** Withdraws any reservation and releases the gate, once the consumer is gone. */
  void close();
}
