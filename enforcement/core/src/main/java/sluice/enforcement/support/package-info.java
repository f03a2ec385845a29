/**
 * Compares a policy file with what a broker's adapter supports. Start with {@code FeatureCheck}.
 */
package sluice.enforcement.support;
