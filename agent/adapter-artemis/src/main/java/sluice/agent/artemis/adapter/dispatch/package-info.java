/**
 * Controls when Artemis sends messages to consumers, browsers and bridges. A refused message stays
 * in its queue, and the broker is later asked to try again. Start with {@link GateHooks}, and then
 * {@link GatedConsumer}, which holds each consumer's state.
 */
package sluice.agent.artemis.adapter.dispatch;
