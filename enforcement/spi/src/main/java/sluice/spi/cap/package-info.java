/** Limits how many subscribers a broker accepts. Start with {@link SubscriberSlots}. */
package sluice.spi.cap;
