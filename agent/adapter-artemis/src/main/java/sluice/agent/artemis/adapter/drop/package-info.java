/**
 * Drops waiting messages from Artemis queues, as a policy's drop rules require. Start with {@link
 * WatchedQueue}, which reports a queue's arrivals to those rules. {@link ArtemisQueueHandle}
 * expires or acknowledges the messages that they select.
 */
package sluice.agent.artemis.adapter.drop;
