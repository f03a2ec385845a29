package sluice.spi.application;

/**
 * Shows that one message has passed an {@link EndpointGate}, and carries its handler permit to the
 * thread that will call the bean. A permit that no thread takes up within the lease is freed.
 */
public interface Admission {
  /** The consumer that the message came through. */
  Endpoint endpoint();

  boolean holdsPermit();

  /** Frees the permit, unless the message has reached its bean. Harmless to repeat. */
  void cancel();
}
