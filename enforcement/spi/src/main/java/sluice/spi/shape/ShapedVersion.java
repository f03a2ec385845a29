package sluice.spi.shape;

/** The result of running a chain of shapers on a message, in a broker's own form. Immutable. */
public interface ShapedVersion {
  /** The heap that it takes. */
  long bytes();
}
