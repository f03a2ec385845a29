package sluice.enforcement.application;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.spi.application.Endpoint;
import sluice.spi.message.Address;

/**
 * Sluice's state for one JMS producer, consumer or browser. It holds no strong reference to an
 * object of the host.
 */
final class EndpointState implements Endpoint {
  final ConnectionState connectionState;
  private final @Nullable Address source;
  private final boolean isPlain;

  final long seenNanos = System.nanoTime();

  /** A consumer's latest polled message that took a permit. */
  volatile @Nullable CurrentMessage polled;

  /**
   * What a consumer's next receive waits for, if the thread must wait before the message is known.
   */
  volatile PreReceiveGate.@Nullable Estimate estimate;

  volatile boolean hasReceived;

  /** Whether it stands for a bean, whose estimate says nothing about other consumers. */
  volatile boolean isOfContainer;

  /** Itself, what it wraps, and their sessions and connections. */
  private final List<WeakReference<Object>> lineage = new ArrayList<>();

  private final WeakReference<@Nullable Object> session;
  private final WeakReference<@Nullable Object> connection;

  EndpointState(
      ConnectionState connectionState,
      List<Object> lineage,
      @Nullable Object session,
      @Nullable Object connection,
      @Nullable Address source,
      boolean isPlain) {
    this.isPlain = isPlain;
    this.connectionState = connectionState;
    this.session = new WeakReference<>(session);
    this.connection = new WeakReference<>(connection);
    this.source = source;
    lineage.forEach(each -> this.lineage.add(new WeakReference<>(each)));
  }

  @Override
  public @Nullable Object session() {
    return session.get();
  }

  @Override
  public @Nullable Object connection() {
    return connection.get();
  }

  @Override
  public @Nullable Address source() {
    return source;
  }

  @Override
  public boolean isPlain() {
    return isPlain;
  }

  @Override
  public void sent(Address address) {
    connectionState.sent(address);
  }

  boolean dependsOn(Object closed) {
    for (WeakReference<Object> each : lineage) {
      if (each.get() == closed) {
        return true;
      }
    }
    return false;
  }
}
