/**
 * The port through which a fleet, a group of cooperating agents, monitors and changes a running
 * broker. Start with {@link ManagedBroker}, which each broker's adapter implements with the help of
 * {@link FleetServices}. A {@link TopicClient} carries the fleet's own messages.
 */
package sluice.spi.fleet;
