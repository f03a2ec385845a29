/**
 * Shares rate limits among the gates that wait for them. A message must pass each {@link
 * RateLimiter} of its {@link LimiterChain}; if it cannot yet, its {@link Waiter} files a {@link
 * Reservation}. Start with {@link Scheduler}, which grants those.
 */
package sluice.enforcement.schedule;
