/**
 * Paces Broker-J's consumers. The broker pushes nothing: a connection's I/O thread pulls one
 * message at a time from a queue, for each consumer that was notified. {@link GateHooks} lets such
 * a pull come back empty, and {@link GatedConsumer} later notifies the consumer again.
 */
package sluice.agent.qpid.adapter.dispatch;
