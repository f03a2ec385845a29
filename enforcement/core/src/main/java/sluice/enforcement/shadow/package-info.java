/**
 * Works out what observed policies would have done, without delaying any message. A small record of
 * each message, its shadow, waits in a {@link ShadowQueue} instead. Start with {@link
 * ShadowScheduler}.
 */
package sluice.enforcement.shadow;
