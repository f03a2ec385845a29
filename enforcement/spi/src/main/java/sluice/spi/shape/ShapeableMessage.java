package sluice.spi.shape;

/** A stored message on its way to one consumer, as far as shaping needs it. */
public interface ShapeableMessage {
  /** Equal for the same message in the same form, so that it is shaped once for all consumers. */
  Object cacheKey();

  /** Whether compressing could make it smaller, and the consumer's client would undo that. */
  boolean isCompressible();

  /** Prepares to shape it. Called at once, while the message is still in its queue. */
  ShapingTask newTask(ShapingRule rule);

  /** A version with nothing but the headers, for when not even the properties could be read. */
  ShapedVersion headersOnly(ShapingRule rule);

  /** The size on the wire of one of its versions. */
  long wireBytesOf(ShapedVersion version);
}
