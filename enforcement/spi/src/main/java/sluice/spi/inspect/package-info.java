/** Lets a diagnosis read a broker's own queues and counters. Start with {@link BrokerInspector}. */
package sluice.spi.inspect;
