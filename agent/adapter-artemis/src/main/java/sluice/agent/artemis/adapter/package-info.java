/**
 * Translates Artemis's sessions, queues and messages into the terms that policies use, for the
 * hooks in the subpackages. It also enforces subscriber caps. Start with {@link AddressResolver},
 * {@link ClientIdentities} and {@link MessageFields}; {@link BrokerInternals} reads the broker's
 * private fields.
 */
package sluice.agent.artemis.adapter;
