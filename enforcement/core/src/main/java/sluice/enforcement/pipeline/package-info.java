/** Presents the core to adapters, as the SPI describes it. Start with {@link Pipeline}. */
package sluice.enforcement.pipeline;
