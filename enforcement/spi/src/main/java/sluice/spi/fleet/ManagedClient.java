package sluice.spi.fleet;

import java.net.URI;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Client;

/**
 * A client's connection to this broker, which the fleet can monitor and move. A move calls {@link
 * #drain}, {@link #commit} and {@link #redirect}. Until the last of them it can be given up with
 * {@link #resume}.
 */
public interface ManagedClient extends ManagedConnection {
  /** How long a client may take to disconnect after it is sent to another address. */
  long GONE_WITHIN_SECONDS = 30;

  Client client();

  /** The client's transport, as {@link BrokerUrls#transportOf} would name it. */
  String transport();

  ClientTraits clientTraits();

  /**
   * Why a move to that broker could lose or repeat a message, or why the client might not follow;
   * null if it can go. A null {@code brokerId} means this broker.
   */
  @Nullable String obstacle(@Nullable String brokerId);

  boolean isClosed();

  /**
   * Pauses the client's traffic for a move to that address, and waits until nothing is in flight.
   */
  void drain(URI url) throws Exception;

  /** Makes the move final, or throws if the client has begun something since it was drained. */
  default void commit() throws Exception {}

  /**
   * Sends the client to the address that it was drained for, and disconnects it.
   *
   * @param spreadMillis how long news of a consumer takes to reach every broker; 0 if it stays with
   *     this broker
   */
  void redirect(long spreadMillis) throws Exception;

  /** Leaves all as it was before the move, even if {@link #drain} failed or was never called. */
  void resume() throws InterruptedException;
}
