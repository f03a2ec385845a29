/**
 * The immutable contents of a policy file: its policies, capacities, links, conditions and other
 * sections. Most classes stand for one key or section of the file. Start with {@link
 * PolicySnapshot}, which holds a whole file, and {@link Policy}.
 */
package sluice.policy.model;
