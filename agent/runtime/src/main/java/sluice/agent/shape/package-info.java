/**
 * Runs shapers on a few threads, and shares each shaped message among its subscribers. It knows no
 * particular broker. Start with {@link ShapedVersionRequest}, through which a gate asks for a
 * shaped version. {@link RemovalRules} finds the content to remove where no gate ran.
 */
package sluice.agent.shape;
