package sluice.enforcement.application;

import org.jspecify.annotations.Nullable;

/**
 * A JMS {@code close} or {@code stop} that is in progress. It waits for running listeners, so those
 * at a gate must not delay it long.
 */
final class PendingClose {

  /** Guarded by the lock of {@link HeldReceives}. */
  boolean reachedProvider;

  private final Object closed;
  private final @Nullable Object session;
  private final boolean endsSends;

  PendingClose(Object closed, @Nullable Object session, boolean endsSends) {
    this.closed = closed;
    this.session = session;
    this.endsSends = endsSends;
  }

  boolean endsSendsOf(EndpointState producer) {
    return endsSends && producer.dependsOn(closed);
  }

  boolean waitsFor(EndpointState endpoint) {
    return endpoint.dependsOn(closed) || (session != null && endpoint.dependsOn(session));
  }
}
