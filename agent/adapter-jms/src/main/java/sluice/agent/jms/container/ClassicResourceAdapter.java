package sluice.agent.jms.container;

import static java.util.Objects.requireNonNull;

import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.client.EmbeddedConnections;
import sluice.agent.jms.instrument.ContainerMethod;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.SideTable;
import sluice.spi.message.Client;

/**
 * ActiveMQ Classic's resource adapter, as in TomEE. The connection's own thread gives each message
 * to a pooled session, which then takes one of the server's threads. A refused message is kept
 * before that.
 */
final class ClassicResourceAdapter implements ResourceAdapter {
  private final ContainerContext context;
  private final Supplier<DeliveryScope> scopes;
  private final SideTable<Object, HeldDeliveries> consumers = new SideTable<>();

  private final SideTable<Object, HeldDeliveries> pools = new SideTable<>();

  /** By the client's {@code MessageDispatch}. */
  private final Admissions admissions = new Admissions();

  ClassicResourceAdapter(ContainerContext context, Supplier<DeliveryScope> scopes) {
    this.context = context;
    this.scopes = scopes;
  }

  @Override
  public @Nullable Runnable before(
      ContainerMethod method, Object self, @Nullable Object[] arguments, DeliveryScope scope) {
    if (method == ContainerMethod.CLASSIC_DISPATCH) {
      return dispatch(self, requireNonNull(arguments[0]));
    }
    if (method == ContainerMethod.CLASSIC_RUN) {
      // Whatever the policy is now, since a reload can come while the session works.
      return scope.open(null);
    }
    if (method == ContainerMethod.CLASSIC_RETURN_SESSION) {
      HeldDeliveries ofPool = pools.get(self);
      return ofPool == null ? null : ofPool::wake;
    }
    HeldDeliveries held = consumers.get(self);
    if (held == null) {
      return null;
    }
    held.clear();
    // Once more afterwards, for a message that arrives while the consumer is being removed.
    return held::clear;
  }

  void dequeued(@Nullable Object dispatch, DeliveryScope scope) {
    if (scope.isInKnownAdapter()) {
      scope.expect(admissions.take(dispatch));
    }
  }

  private @Nullable Runnable dispatch(Object consumer, Object dispatch) {
    HeldDeliveries held = consumers.get(consumer);
    if (!context.mayGate() && (held == null || held.isIdle())) {
      return null;
    }
    Object message = OptionalMembers.read(dispatch, "getMessage()");
    if (message == null) {
      return null;
    }
    held = held != null ? held : consumers.put(consumer, null, describe(consumer));
    Method original = HostMethods.find(consumer.getClass(), "dispatch", 1);
    held.add(
        context.describe(held.endpoint, message),
        admission -> {
          if (Boolean.TRUE.equals(OptionalMembers.read(consumer, "closed"))) {
            admission.cancel(); // The broker takes the message back.
          } else {
            admissions.put(dispatch, admission);
            HostMethods.callUnhooked(scopes.get(), original, consumer, dispatch);
          }
        });
    return SKIP;
  }

  private HeldDeliveries describe(Object consumer) {
    Object connection = requireNonNull(OptionalMembers.read(consumer, "connection"));
    Client.Builder client =
        Consumers.client(
                OptionalMembers.read(connection, "info", "clientId"),
                OptionalMembers.read(connection, "info", "userName"))
            .embeddedConnection(EmbeddedConnections.idOf(connection));
    Object source = requireNonNull(OptionalMembers.read(consumer, "consumerInfo", "destination"));
    Object pool = requireNonNull(OptionalMembers.read(consumer, "sessionPool"));
    WeakReference<Object> weakPool = new WeakReference<>(pool);
    HeldDeliveries held =
        new HeldDeliveries(
            context,
            Consumers.endpoint(context, client, context.addressOf(source)),
            () -> hasFreeSession(weakPool.get()));
    pools.put(pool, pools.get(pool), held);
    return held;
  }

  /**
   * A full pool puts a message behind a running one, and a closing pool discards it. True for a
   * pool that is not the resource adapter's.
   */
  private static boolean hasFreeSession(@Nullable Object pool) {
    Object most = pool == null ? null : OptionalMembers.read(pool, "maxSessions");
    Object active = pool == null ? null : OptionalMembers.read(pool, "activeSessions");
    return pool == null
        || !(most instanceof Integer && active instanceof Collection)
        || (((Collection<?>) active).size() < (Integer) most
            && !Boolean.TRUE.equals(OptionalMembers.read(pool, "isClosing()")));
  }
}
