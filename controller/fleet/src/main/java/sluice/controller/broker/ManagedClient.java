package sluice.controller.broker;

import java.net.URI;
import org.jspecify.annotations.Nullable;
import sluice.controller.plan.ClientTraits;
import sluice.policy.match.Client;

/** A client's connection to this broker. */
public interface ManagedClient extends ManagedConnection {
  Client client();

  /** As {@link Peer#transportOf} would name it. */
  String transport();

  ClientTraits clientTraits();

  /**
   * Why it could lose or repeat a message, or not follow; null if it can go. Takes null for this
   * broker.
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
