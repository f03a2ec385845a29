/**
 * All that an adapter sees of Sluice. An adapter translates between one provider and these types,
 * and decides nothing. Start with {@link QosRuntime}; each subpackage serves one feature.
 */
package sluice.spi;
