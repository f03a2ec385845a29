/**
 * Measures how much traffic consumers are offered, and estimates each one's share of the bandwidth.
 * Start with {@link DemandRegistry}. {@link ShapedVersionSelector} uses the share to pick the
 * version of a message that fits.
 */
package sluice.enforcement.demand;
