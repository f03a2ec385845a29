/**
 * Selects the waiting messages that a policy drops. The adapter shows a queue to a {@link
 * DropScan}, and carries out its drops through the provider. Start with {@link QueueHandle}.
 */
package sluice.spi.drop;
