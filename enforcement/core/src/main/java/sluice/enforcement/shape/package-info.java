/**
 * Runs shapers on a few threads, and shares each shaped message among its subscribers. Start with
 * {@link Shaping}, and then {@link ShapedVersionRequest}, through which a gate asks for a version.
 * {@link PolicyContentRemoval} finds the content to remove where no gate ran.
 */
package sluice.enforcement.shape;
