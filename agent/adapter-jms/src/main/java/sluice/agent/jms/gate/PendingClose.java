package sluice.agent.jms.gate;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A JMS {@code close} or {@code stop} that is in progress. It waits for running listeners, so those
 * at a gate must not delay it long.
 */
public final class PendingClose implements AutoCloseable {
  private static final Set<PendingClose> ALL = ConcurrentHashMap.newKeySet();

  /** Guarded by the lock of {@link HeldReceives}. */
  boolean reachedProvider;

  private final Object closed;
  private final @Nullable Object session;
  private final boolean endsSends;

  private PendingClose(Object closed, @Nullable Object session, boolean endsSends) {
    this.closed = closed;
    this.session = session;
    this.endsSends = endsSends;
  }

  /**
   * Registers the call, wakes the waits that it affects, and waits for the held receives.
   *
   * @param session a closing consumer's session, since a listener's consumer is not always known
   */
  public static PendingClose begin(Object closed, @Nullable Object session, boolean endsSends) {
    PendingClose pendingClose = new PendingClose(closed, session, endsSends);
    ALL.add(pendingClose);
    ThreadWait.notifyOf(pendingClose);
    HeldReceives.awaitThoseOf(pendingClose);
    return pendingClose;
  }

  static Set<PendingClose> underWay() {
    return ALL;
  }

  boolean endsSendsOf(EndpointState producer) {
    return endsSends && producer.dependsOn(closed);
  }

  @Override
  public void close() {
    ALL.remove(this);
  }

  boolean waitsFor(EndpointState endpoint) {
    return endpoint.dependsOn(closed) || (session != null && endpoint.dependsOn(session));
  }
}
