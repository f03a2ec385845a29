package sluice.spi.application;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/** The core, as the adapter for applications sees it. */
public interface ApplicationRuntime {
  /** Whether any call is of interest now. Takes no lock. */
  boolean isActive();

  /** Makes the state of the calling thread. The adapter keeps it, and uses it on no other. */
  ApplicationThread newThread();

  ApplicationConnection newConnection(Client client);

  /**
   * Makes the state of a producer, consumer or browser. The host's objects are held weakly.
   *
   * @param owner null if its connection is not known
   * @param lineage itself, what it wraps, and their sessions and connections
   */
  Endpoint newEndpoint(
      @Nullable ApplicationConnection owner,
      List<Object> lineage,
      @Nullable Object session,
      @Nullable Object connection,
      @Nullable Address source,
      boolean isPlain);

  /**
   * Makes the state of a bean that a resource adapter calls with messages that Sluice cannot see
   * beforehand. Its thread waits for a {@link ReceiveReservation} before each transaction.
   *
   * @param closedBy an object whose {@link #beginClose close} ends those waits
   */
  Endpoint newContainerEndpoint(Object closedBy);

  /** Makes the gate of one consumer of a resource adapter. The wake must not block. */
  EndpointGate newEndpointGate(Runnable wake);

  /** Stands for an endpoint of which nothing is known. */
  Endpoint unknownEndpoint();

  SendShaping shaping();

  /**
   * Before a close or stop: ends the waits that it affects, and waits for the receives that hold a
   * message.
   *
   * @param session a closing consumer's session, since a listener's consumer is not always known
   * @return what to run once the provider's call has ended
   */
  Runnable beginClose(Object closed, @Nullable Object session, boolean endsSends);
}
