/**
 * Decides when a producer may send again. The provider takes each message first, and the adapter
 * then holds the producer back. Start with {@link ProducerGate}.
 */
package sluice.spi.ingress;
