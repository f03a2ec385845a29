/**
 * Matches clients, destinations and messages against the {@code when} of a policy. Matching has two
 * steps: all that depends only on the client and address is evaluated once, and what is left is a
 * test for each message. Start with {@link When}.
 */
package sluice.policy.match;
