/**
 * Lets shapers read a provider's messages, and lets the provider send their results. Start with
 * {@link ShapeableMessage}. {@link ContentRemoval} covers the messages that no gate has shaped.
 */
package sluice.spi.shape;
