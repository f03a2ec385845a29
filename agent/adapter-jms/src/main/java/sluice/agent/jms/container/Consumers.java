package sluice.agent.jms.container;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import sluice.spi.application.ApplicationRuntime;
import sluice.spi.application.Endpoint;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/** Describes a resource adapter's consumer to the core. */
final class Consumers {
  private static final AtomicLong COUNT = new AtomicLong();

  private Consumers() {}

  /** Starts a consumer's identity from what the adapter's fields hold. */
  static Client.Builder client(@Nullable Object clientId, @Nullable Object user) {
    return new Client.Builder("bean consumer " + COUNT.incrementAndGet())
        .clientId(clientId instanceof String ? (String) clientId : null)
        .user(user instanceof String ? (String) user : null);
  }

  /**
   * Makes the consumer's state.
   *
   * @param closedBy the objects whose close ends a thread's wait for it
   */
  static Endpoint endpoint(
      ContainerContext context,
      Client.Builder client,
      @Nullable Address source,
      Object... closedBy) {
    ApplicationRuntime core = context.runtime().application();
    return core.newEndpoint(
        core.newConnection(client.build()), Arrays.asList(closedBy), null, null, source, false);
  }
}
