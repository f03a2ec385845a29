/**
 * Orders the messages that wait in a queue, so that important ones overtake while each tenant and
 * group keeps its order. Start with {@link RoundRobinRankAssigner}, which turns a message's {@link
 * SortKey} into its {@link Rank}.
 */
package sluice.enforcement.order;
