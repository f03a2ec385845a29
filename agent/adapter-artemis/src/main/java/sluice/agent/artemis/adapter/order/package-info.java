/**
 * Sorts the messages that wait in an Artemis queue by importance and fairness, and lets important
 * ones bypass a backlog in the page files. It also searches a queue's lists and pages for messages
 * to drop. Start with {@link SortedQueue} for the order in memory, {@link PagingHooks} for paging,
 * and {@link QueueDropScan} for drops.
 */
package sluice.agent.artemis.adapter.order;
