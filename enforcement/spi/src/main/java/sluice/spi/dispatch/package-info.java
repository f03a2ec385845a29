/**
 * Decides when a consumer may be sent a message, and hears how that was settled. Start with {@link
 * ConsumerGate}.
 */
package sluice.spi.dispatch;
