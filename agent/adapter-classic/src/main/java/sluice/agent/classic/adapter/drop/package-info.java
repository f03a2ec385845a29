/**
 * Applies the drop rules to a Classic broker's queues and subscriptions. Start with {@link
 * WatchedQueue}, which connects one to its rules. A {@link BacklogHandle} then discards or expires
 * the selected messages.
 */
package sluice.agent.classic.adapter.drop;
