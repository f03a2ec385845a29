package sluice.spi.inspect;

import java.util.List;
import java.util.function.Consumer;
import sluice.spi.message.Address;
import sluice.spi.message.MessageView;

/** One queue or subscription of a broker. Valid only during the inspection. */
public interface InspectedQueue {
  /** The same from one inspection to the next. */
  String id();

  /** Its messages' address, as a consumer's gate sees it. */
  Address address();

  /** Whether it is a topic's subscription that keeps messages while its subscriber is away. */
  boolean isDurableSubscription();

  /** Whether one consumer gets all messages, and the others stand by. */
  boolean isExclusive();

  /** The messages that are due and have not been dispatched. */
  long waiting();

  /** How many messages have been acknowledged since some earlier time. */
  long acknowledged();

  /** Without browsers. */
  List<InspectedConsumer> consumers();

  /**
   * Shows some of the oldest and some of the newest messages that are in memory, with none of the
   * broker's locks held. Nothing is read from the store.
   */
  void sample(int most, Consumer<MessageView> oldest, Consumer<MessageView> newest);
}
