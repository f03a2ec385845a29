package sluice.spi.drop;

import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/**
 * Applies the drop rules to one queue or subscription. The adapter tells it what arrives, and it
 * decides when to scan. Its lock is taken after the provider's.
 */
public interface DropController {
  /**
   * Names the only consumer of this queue or subscription, so that rules which select that client
   * apply. Null means that the owner is not known yet.
   */
  void setOwner(@Nullable Client subscriber);

  /** Notes an address that the queue may hold messages of already. */
  void noteAddress(Address address);

  /** Called before a message joins the queue, or falls due in it. */
  void arrived(Address address, MessageView message, long stamp, long bytes);

  /**
   * Called when a scan could see a message that it could not before: one from disk, or given back.
   */
  void cameIntoView(Address address, MessageView message);

  /** Whether a rule could drop a message of that address for its age, now or under a condition. */
  boolean limitsDelay(Address address);

  /**
   * Starts a scan. Call it under the provider's lock on the queue.
   *
   * @param inOrder whether the queue is in order of arrival
   * @param attended whether it has a consumer
   */
  <T extends WaitingMessage> DropScan<T> dropScan(boolean inOrder, boolean attended);

  /** Whether a scan will look at any message, rather than only count them. */
  boolean mayDrop();
}
