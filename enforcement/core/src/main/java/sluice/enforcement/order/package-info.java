/**
 * Orders the messages that wait in a queue, so that important ones overtake while each tenant and
 * group keeps its order. Start with {@link RankAssigner}, which turns a message's {@link SortKey}
 * into its {@link Rank}. {@link SortMemoryBudget} limits the heap that this may use.
 */
package sluice.enforcement.order;
