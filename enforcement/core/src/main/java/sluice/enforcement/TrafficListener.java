package sluice.enforcement;

import org.jspecify.annotations.Nullable;
import sluice.spi.dispatch.Settlement;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/**
 * Hears of each message that passes a broker's gates, for as long as a diagnosis runs. It is called
 * under the broker's locks, so it must not block, and a message is valid only during the call.
 */
public interface TrafficListener {
  /** Hears how one delivery ends. After a failure it may hear of a later outcome too. */
  interface Outcome {
    /**
     * Reports an outcome.
     *
     * @param atConsumerNanos the time since the dispatch
     * @param workNanos the part of that since the consumer was done with the message before
     */
    void settled(Settlement outcome, long atConsumerNanos, long workNanos);
  }

  void arrived(Client producer, Address address, MessageView message);

  /** Returns what is to hear of the settlement, or null. */
  @Nullable Outcome dispatched(
      Client consumer, Address address, MessageView message, long bytes, long waitedNanos);
}
