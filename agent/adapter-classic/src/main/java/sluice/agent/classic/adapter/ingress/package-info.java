/**
 * Slows a Classic broker's producers to their limits, by answering their sends late or by pausing
 * their connections. Start with {@link SendHooks}. {@link ConnectionReader} pauses a connection.
 */
package sluice.agent.classic.adapter.ingress;
