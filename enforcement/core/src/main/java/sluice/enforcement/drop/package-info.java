/**
 * Selects the waiting messages that {@code max-delay}, {@code max-backlog} and {@code replace}
 * remove. Start with {@link PolicyDropScan}. An adapter shows it each message as a {@link
 * WaitingMessage}, and carries out each resulting {@link Drop}.
 */
package sluice.enforcement.drop;
