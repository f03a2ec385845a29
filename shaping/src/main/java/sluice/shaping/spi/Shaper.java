package sluice.shaping.spi;

/**
 * Makes a payload smaller. Several threads call it at once, and one that takes too long is
 * interrupted.
 */
@FunctionalInterface
public interface Shaper {
  /**
   * Returns the payload to send, which is the given one if there is nothing to do.
   *
   * @throws Exception if it cannot be shaped; the message then goes as it was, unless {@link
   *     ShaperFactory#removesContent}
   */
  Payload shape(Payload payload) throws Exception;
}
