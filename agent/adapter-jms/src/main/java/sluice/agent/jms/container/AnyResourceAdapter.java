package sluice.agent.jms.container;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.instrument.ContainerMethod;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.SideTable;
import sluice.spi.application.ApplicationRuntime;
import sluice.spi.application.Endpoint;
import sluice.spi.application.ReceiveReservation;

/**
 * Serves a resource adapter that Sluice does not know, through the calls that the connector
 * specification requires. Such an adapter shows a message only inside the container's transaction.
 * So its thread waits before {@code beforeDelivery}, for what that bean's previous message needed.
 */
final class AnyResourceAdapter implements ResourceAdapter {
  /** Stands for a bean's factory that was not found. Any deactivation ends such a bean's wait. */
  private static final Object ANY_FACTORY = new Object();

  private final ContainerContext context;

  /** By endpoint, and by factory. */
  private final SideTable<Object, Endpoint> beans = new SideTable<>();

  AnyResourceAdapter(ContainerContext context) {
    this.context = context;
  }

  /** A deactivation waits for the bean's deliveries, so it ends their waits at gates. */
  @Override
  public @Nullable Runnable before(
      ContainerMethod method, Object self, @Nullable Object[] arguments, DeliveryScope scope) {
    Object factory = arguments[0];
    if (factory == null || !context.mayGate()) {
      return null;
    }
    ApplicationRuntime core = context.runtime().application();
    Runnable endOwn = core.beginClose(factory, null, false);
    Runnable endOthers = core.beginClose(ANY_FACTORY, null, false);
    return () -> {
      endOwn.run();
      endOthers.run();
    };
  }

  void beforeDelivery(Object endpoint, DeliveryScope scope, boolean mayWait) {
    if (scope.isInKnownAdapter() || !context.mayGate()) {
      return;
    }
    Endpoint bean = beanOf(endpoint);
    if (scope.hasReservedFor(bean)) {
      return; // The adapter's own wrapper of the endpoint has just come here.
    }
    scope.endTransaction();
    ReceiveReservation reservation = mayWait ? context.thread().handlerGate().reserve(bean) : null;
    scope.beginTransaction(bean, reservation);
    if (reservation != null) {
      reservation.await(false, Long.MAX_VALUE);
    }
  }

  /** A bean's endpoints share one state, since an adapter may make a new one for each message. */
  private Endpoint beanOf(Object endpoint) {
    Endpoint known = beans.get(endpoint);
    if (known != null) {
      return known;
    }
    Object factory = factoryOf(endpoint);
    Endpoint bean = context.runtime().application().newContainerEndpoint(factory);
    return beans.put(
        endpoint, null, factory == ANY_FACTORY ? bean : beans.put(factory, null, bean));
  }

  /** A container's endpoint refers to its factory directly, or through one other object. */
  private static Object factoryOf(Object endpoint) {
    List<Object> near = OptionalMembers.references(endpoint);
    List<Object> factories =
        Stream.concat(
                near.stream(),
                near.stream().flatMap(each -> OptionalMembers.references(each).stream()))
            .filter(each -> isFactory(each.getClass()))
            .collect(Collectors.toList());
    return !factories.isEmpty() && factories.stream().allMatch(each -> each == factories.get(0))
        ? factories.get(0)
        : ANY_FACTORY;
  }

  private static boolean isFactory(@Nullable Class<?> type) {
    return type != null
        && (type.getName().endsWith(".resource.spi.endpoint.MessageEndpointFactory")
            || isFactory(type.getSuperclass())
            || Stream.of(type.getInterfaces()).anyMatch(AnyResourceAdapter::isFactory));
  }
}
