package sluice.controller.broker;

import java.net.URI;
import org.jspecify.annotations.Nullable;
import sluice.controller.plan.ClientTraits;
import sluice.spi.message.Client;

/** A client's connection to this broker, which the fleet can monitor and move. */
public interface ManagedClient extends ManagedConnection {
  Client client();

  /** The client's transport, as {@code FleetBroker.transportOf} would name it. */
  String transport();

  ClientTraits clientTraits();

  /**
   * Why a move to that broker could lose or repeat a message, or why the client might not follow;
   * null if it can go. A null {@code brokerId} means this broker.
   */
  @Nullable String obstacle(@Nullable String brokerId);

  /**
   * Waits until nothing is in flight, and sends the client there unless an {@link #obstacle} has
   * come up.
   *
   * @param spreadMillis how long news of a consumer takes to reach every broker
   * @throws Exception with the reason, if it stays; all is then as it was
   */
  void moveTo(URI url, @Nullable String brokerId, long spreadMillis) throws Exception;
}
