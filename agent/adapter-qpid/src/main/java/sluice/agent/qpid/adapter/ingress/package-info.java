/**
 * Slows Broker-J's AMQP 1.0 producers by the credit of their links, as the broker's own flow
 * control does. Start with {@link GatedLink}.
 */
package sluice.agent.qpid.adapter.ingress;
