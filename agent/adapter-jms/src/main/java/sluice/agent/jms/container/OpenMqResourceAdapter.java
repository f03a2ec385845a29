package sluice.agent.jms.container;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import sluice.agent.jms.instrument.ContainerMethod;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.SideTable;
import sluice.spi.application.Admission;
import sluice.spi.application.Endpoint;

/**
 * OpenMQ's resource adapter, as in GlassFish. Each bean's consumer has a thread of its own, which
 * gives each message to one of the server's threads. It waits before that.
 */
final class OpenMqResourceAdapter implements ResourceAdapter {
  static final String LISTENER = ContainerMethod.OPEN_MQ_DISPATCH.className.replace('/', '.');

  private final ContainerContext context;
  private final SideTable<Object, Endpoint> listeners = new SideTable<>();

  /** By the JMS message. */
  private final Admissions admissions = new Admissions();

  OpenMqResourceAdapter(ContainerContext context) {
    this.context = context;
  }

  @Override
  public @Nullable Runnable before(
      ContainerMethod method, Object self, @Nullable Object[] arguments, DeliveryScope scope) {
    if (method == ContainerMethod.OPEN_MQ_RUN) {
      Admission admission = admissions.take(OptionalMembers.read(self, "message"));
      return admission != null || context.mayGate() ? scope.open(admission) : null;
    }
    Object message = arguments[0];
    if (message == null || !context.mayGate()) {
      return null;
    }
    Admission admission =
        context.thread().handlerGate().awaitAdmission(context.describe(endpointOf(self), message));
    if (admission == null) {
      return SKIP;
    }
    if (callsBeanItself(self)) {
      return scope.open(admission);
    }
    admissions.put(message, admission);
    return null;
  }

  /** As it does for a remote broker, if the bean is to get one message at a time. */
  private static boolean callsBeanItself(Object listener) {
    return Boolean.FALSE.equals(OptionalMembers.read(listener, "useRADirect"))
        && Boolean.TRUE.equals(OptionalMembers.read(listener, "spec", "_deliverySerial()"));
  }

  private Endpoint endpointOf(Object listener) {
    Endpoint known = listeners.get(listener);
    if (known != null) {
      return known;
    }
    Object consumer = requireNonNull(OptionalMembers.read(listener, "epConsumer"));
    return listeners.put(
        listener,
        null,
        Consumers.endpoint(
            context,
            Consumers.client(
                OptionalMembers.read(consumer, "clientId"),
                OptionalMembers.read(consumer, "username")),
            null,
            requireNonNull(OptionalMembers.read(listener, "epFactory"))));
  }
}
