/**
 * Limits how many unacknowledged messages a consumer has, so that the rest wait where important
 * ones can overtake them. Start with {@link InFlightWindow}. The other classes estimate the
 * smallest window that keeps the consumer busy.
 */
package sluice.enforcement.window;
