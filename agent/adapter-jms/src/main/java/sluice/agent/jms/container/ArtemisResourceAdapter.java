package sluice.agent.jms.container;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.instrument.ContainerMethod;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.SideTable;

/**
 * Artemis's resource adapter, as in WildFly. All beans share the client's small pool of threads, so
 * a refused message stays in its consumer's buffer and the thread returns to the pool.
 */
final class ArtemisResourceAdapter implements ResourceAdapter {
  private static final String HANDLER =
      "org.apache.activemq.artemis.ra.inflow.ActiveMQMessageHandler";

  private final ContainerContext context;

  /** Empty for a consumer that does not serve a bean. */
  private final SideTable<Object, Optional<ArtemisBeanConsumer>> consumers = new SideTable<>();

  ArtemisResourceAdapter(ContainerContext context) {
    this.context = context;
  }

  /** Whether the client's consumer serves a bean, and its next message could have to wait. */
  boolean concerns(Object consumer) {
    Optional<ArtemisBeanConsumer> known = consumers.get(consumer);
    if (known == null && context.mayGate()) {
      Object handler = OptionalMembers.read(consumer, "handler");
      known =
          consumers.put(
              consumer,
              null,
              handler != null && handler.getClass().getName().equals(HANDLER)
                  ? Optional.of(new ArtemisBeanConsumer(context, consumer, handler))
                  : Optional.empty());
    }
    return known != null && known.isPresent() && (context.mayGate() || known.get().hasSkipped());
  }

  @Override
  public @Nullable Runnable before(
      ContainerMethod method, Object self, @Nullable Object[] arguments, DeliveryScope scope)
      throws ReflectiveOperationException {
    return requireNonNull(consumers.get(self)).get().beforeDelivery(self, scope);
  }
}
