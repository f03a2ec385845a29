package sluice.spi.inspect;

import java.util.function.Consumer;

/**
 * Reads a running broker's queues and counters, and changes nothing. Unlike the gates, it also sees
 * what was dispatched before Sluice came.
 */
public interface BrokerInspector {
  /**
   * Shows each queue and subscription that holds a message, also one that is only unacknowledged.
   * It may wait for the broker's locks, so its caller holds none.
   */
  void inspect(Consumer<InspectedQueue> reader);
}
