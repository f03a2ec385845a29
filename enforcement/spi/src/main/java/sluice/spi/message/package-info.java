/**
 * How an adapter describes traffic to the core: who ({@link Client}), where ({@link Address}) and
 * what ({@link MessageView}). Policies match on these. Start with {@link MessageView}.
 */
package sluice.spi.message;
