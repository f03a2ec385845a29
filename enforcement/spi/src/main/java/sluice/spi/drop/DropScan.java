package sluice.spi.drop;

import java.util.List;

/**
 * One pass over a queue. The adapter adds the messages from the head on, for as long as it wants
 * more.
 */
public interface DropScan<T extends WaitingMessage> {
  boolean wantsMore();

  void add(T message);

  /**
   * Ends the scan and returns the drops, in queue order.
   *
   * @param unseen how many wait behind those seen
   * @param anyInFlight whether a consumer could still give one back
   */
  List<Drop<T>> finish(long unseen, boolean anyInFlight, UnscannedMessages<T> rest);
}
