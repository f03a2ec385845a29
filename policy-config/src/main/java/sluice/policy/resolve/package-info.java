/**
 * Works out which settings apply to a message when several policies match it. Start with {@link
 * PolicyResolver}, whose result is an {@link EffectiveSettings}. {@link PolicyLinter} warns of
 * policies that can have no effect.
 */
package sluice.policy.resolve;
