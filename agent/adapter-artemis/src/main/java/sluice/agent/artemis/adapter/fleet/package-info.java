/**
 * Lets an Artemis broker take part in a fleet. It measures the delay to clients and bridges,
 * redirects clients to other brokers, and switches bridges to other connectors. Start with {@link
 * FleetAdapter}.
 */
package sluice.agent.artemis.adapter.fleet;
