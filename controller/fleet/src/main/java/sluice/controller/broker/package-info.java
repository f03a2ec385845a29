/**
 * Changes a running broker's clients and bridges, in the same steps for every kind of broker. Start
 * with {@link BrokerController}, which drives an adapter through {@code sluice.spi.fleet}.
 */
package sluice.controller.broker;
