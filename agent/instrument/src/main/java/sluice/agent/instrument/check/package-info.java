/**
 * Checks that a broker has all that its adapter needs. Start with {@link AdapterCheck}. This
 * package runs in a class loader that is discarded afterwards, so other code reaches it only by
 * name.
 */
package sluice.agent.instrument.check;
