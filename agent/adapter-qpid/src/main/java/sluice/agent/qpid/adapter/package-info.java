/**
 * Translates Broker-J's connections, exchanges and messages into the terms that policies use, for
 * the hooks in the subpackages. Start with {@link Destinations}, {@link ClientIdentities} and
 * {@link MessageFields}.
 */
package sluice.agent.qpid.adapter;
