/**
 * Slows the producers that send to Artemis faster than their limits allow, without blocking a
 * broker thread. Depending on the protocol, it delays a session's commands, delays link credit, or
 * pauses reads from the socket. Start with {@link SendHooks}.
 */
package sluice.agent.artemis.adapter.ingress;
