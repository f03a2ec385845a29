/**
 * Applies a policy to messages, without knowing any broker and on any clock. Start with {@link
 * Enforcer}, which holds the policy in force. {@link PolicyConsumerGate}, {@link
 * PolicyProducerGate} and {@link CallerGate} decide whether a consumer, a producer or an
 * application's thread may go on now. {@link PolicyQueueSorter} and {@link PolicyDropController}
 * order and drop the messages that wait.
 */
package sluice.enforcement;
