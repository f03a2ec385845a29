/**
 * Says in which order the messages of a queue belong. The adapter keeps the provider's own
 * structures in that order. Start with {@link QueueSorter}, which gives each message a {@link
 * SortKey}; a {@link RankAssigner} turns that into a position.
 */
package sluice.spi.order;
