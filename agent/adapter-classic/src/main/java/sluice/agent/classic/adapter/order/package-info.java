/**
 * Sorts a Classic broker's queues and subscriptions so that important messages overtake others, and
 * scans them for messages to drop. Start with {@link SortedCursor}, which replaces the broker's
 * cursor. {@link QueueOrderHooks} and {@link SubscriptionOrderHooks} install it.
 */
package sluice.agent.classic.adapter.order;
