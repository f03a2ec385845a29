package sluice.agent.jms.gate;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Sluice's state for one JMS producer, consumer or browser. It holds no strong reference to an
 * object of the host.
 */
public final class EndpointState {
  public static final EndpointState UNKNOWN =
      new EndpointState(
          new ConnectionState(Client.UNKNOWN), Collections.emptyList(), null, null, null, false);

  /** Stands for a destination that is not known. */
  public static final Address NO_ADDRESS = Address.of(Address.Kind.EITHER, "");

  public final ConnectionState connectionState;

  /** The destination that a consumer was made for, if that is known. */
  public final @Nullable Address source;

  /** Whether a send through it does no more than one on another session of its connection would. */
  public final boolean isPlain;

  final long seenNanos = System.nanoTime();

  /** A consumer's latest polled message that took a permit. */
  volatile @Nullable CurrentMessage polled;

  /**
   * What a consumer's next receive waits for, if the thread must wait before the message is known.
   */
  volatile PreReceiveGate.@Nullable Estimate estimate;

  volatile boolean hasReceived;

  /** Itself, what it wraps, and their sessions and connections. */
  private final List<WeakReference<Object>> lineage = new ArrayList<>();

  private final WeakReference<@Nullable Object> session;
  private final WeakReference<@Nullable Object> connection;

  /** The session and connection must be the provider's own, under any wrappers. */
  public EndpointState(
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

  public @Nullable Object session() {
    return session.get();
  }

  public @Nullable Object connection() {
    return connection.get();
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
