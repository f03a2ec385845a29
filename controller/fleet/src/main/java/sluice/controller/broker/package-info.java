/**
 * The interfaces through which a fleet monitors and changes a running broker, its clients and its
 * bridges. The adapter for each kind of broker implements them. Start with {@link ManagedBroker}.
 */
package sluice.controller.broker;
