/**
 * Shrinks and crops JPEG and PNG message bodies, within limits on their size. Start with {@link
 * ImageShaper}.
 */
package sluice.shaping.image;
