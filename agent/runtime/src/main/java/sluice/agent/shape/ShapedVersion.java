package sluice.agent.shape;

/** A message as one chain has shaped it, in a broker's own form. Immutable. */
public interface ShapedVersion {
  /** The heap that it takes. */
  long bytes();
}
