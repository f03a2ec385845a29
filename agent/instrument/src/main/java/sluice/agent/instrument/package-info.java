/**
 * Inserts calls to Sluice, called hooks, into a broker's classes. Start with {@link Hook}, which
 * describes one, and {@link BrokerWeaving}, which applies a broker's hooks as its classes load. A
 * broker is checked first, and gets no hook if it lacks anything that its adapter needs.
 */
package sluice.agent.instrument;
