/**
 * Limits the number of subscribers. Start with {@link SubscriberRegistry}, which admits or refuses
 * each new one; a {@link CapCounter} holds the counts of one cap.
 */
package sluice.enforcement.cap;
