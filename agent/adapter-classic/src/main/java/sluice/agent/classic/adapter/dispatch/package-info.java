/**
 * Holds messages in a Classic broker until Sluice lets them go to their consumers, and then
 * restarts the broker's dispatch. Start with {@link QueueHooks} for queues and {@link CursorHooks}
 * for topics; both ask a {@link GatedConsumer}. {@link BridgeGate} and {@link BridgeOrder} keep a
 * producer's messages in order on a network bridge.
 */
package sluice.agent.classic.adapter.dispatch;
