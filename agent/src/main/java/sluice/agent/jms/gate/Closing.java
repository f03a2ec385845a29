package sluice.agent.jms.gate;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A close or a stop that is under way. It waits for running listeners, so those at a gate must not
 * keep it long.
 */
public final class Closing implements AutoCloseable {
  private static final Set<Closing> ALL = ConcurrentHashMap.newKeySet();

  /** Guarded by the lock of {@link HeldReceives}. */
  boolean reachedProvider;

  private final Object closed;
  private final @Nullable Object session;
  private final boolean endsSends;

  private Closing(Object closed, @Nullable Object session, boolean endsSends) {
    this.closed = closed;
    this.session = session;
    this.endsSends = endsSends;
  }

  /** Takes a consumer's session too, since a listener's consumer is not always known. */
  public static Closing begin(Object closed, @Nullable Object session, boolean endsSends) {
    Closing closing = new Closing(closed, session, endsSends);
    ALL.add(closing);
    Wait.hearOf(closing);
    HeldReceives.awaitThoseOf(closing);
    return closing;
  }

  static Set<Closing> underWay() {
    return ALL;
  }

  boolean endsSendsOf(Endpoint producer) {
    return endsSends && producer.dependsOn(closed);
  }

  @Override
  public void close() {
    ALL.remove(this);
  }

  boolean waitsFor(Endpoint endpoint) {
    return endpoint.dependsOn(closed) || (session != null && endpoint.dependsOn(session));
  }
}
