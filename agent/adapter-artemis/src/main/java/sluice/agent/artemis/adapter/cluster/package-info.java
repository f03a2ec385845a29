/**
 * Sends a clustered queue's messages to the brokers whose workers are ready for them. Start with
 * {@link RoutingHooks}.
 */
package sluice.agent.artemis.adapter.cluster;
