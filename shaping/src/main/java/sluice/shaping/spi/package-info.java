/**
 * The API for writing a custom shaper, which makes a message smaller or removes content from it.
 * Implement {@link ShaperFactory} and list it in the jar's {@code META-INF/services}; it creates
 * the {@link Shaper} that transforms each {@link Payload}. A custom shaper sees only this package,
 * its own jar and the JDK.
 */
package sluice.shaping.spi;
