package sluice.spi.order;

import org.jspecify.annotations.Nullable;
import sluice.spi.host.MemoryLease;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/**
 * Says where the policy puts each message of one queue or subscription. No other lock is taken
 * under its own.
 */
public interface QueueSorter {
  /**
   * Names the only consumer of this queue or subscription, so that policies which select that
   * client apply.
   */
  void setOwner(Client subscriber);

  /**
   * In which ways the queue's messages can differ. The same object until the queue must be sorted
   * again.
   */
  SortOrder sortOrder();

  /**
   * Says whether {@link SortOrder#isScheduled} may be true, as it may at first. A scheduler hides
   * the messages that it holds, so a queue that must be able to send any of them at once has none.
   */
  void allowScheduling(boolean allowed);

  /** Notes another address that the queue takes messages from. */
  void noteAddress(Address address);

  /**
   * The sort key of a message.
   *
   * @param group its message group, if it has one that the provider honours
   */
  SortKey sortKeyOf(Address address, MessageView message, @Nullable String group);

  /** The sort key of a message that the provider cannot let overtake any other. */
  SortKey lastKey(@Nullable String group, boolean persistent);

  /** The sort key of a message that cannot be read. It goes with the queue's usual traffic. */
  SortKey usualKey(@Nullable String group);

  /**
   * The claim that a message has on the memory for sorting.
   *
   * @param tenantCount how many messages its tenant has in the queue
   */
  MemoryLease.Claim claimOf(SortKey sortKey, int tenantCount);

  /**
   * How much memory one sort key may take for messages that are fetched from deep in the backlog.
   *
   * @param keys how many sort keys have messages there
   */
  long readAheadBytes(int keys);

  /** Reports that a message keeps its place for want of memory. */
  void noteNoMemory(MemoryLease.Claim refused);

  RankAssigner newRanks();

  BacklogIndex newBacklogIndex(MemoryLease lease);
}
