package sluice.agent.jms.container;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.instrument.ContainerMethod;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.RequiredMembers;
import sluice.agent.reflect.SideTable;
import sluice.spi.application.Admission;
import sluice.spi.application.GatedMessage;

/**
 * The resource adapter of Open Liberty's own messaging engine. It makes a piece of work for each
 * batch of messages, by default of one, and gives that to the server's thread pool. Refused work is
 * kept before that, and counts toward the bean's {@code maxEndpoints} as queued work does. So the
 * engine stops sending when it otherwise would.
 */
final class LibertyResourceAdapter implements ResourceAdapter {
  private final ContainerContext context;
  private final Supplier<DeliveryScope> scopes;
  private final SideTable<Object, HeldDeliveries> listeners = new SideTable<>();

  /** The work that has been counted already. */
  private final SideTable<Object, Boolean> counted = new SideTable<>();

  /** By the piece of work. */
  private final Admissions admissions = new Admissions();

  LibertyResourceAdapter(ContainerContext context, Supplier<DeliveryScope> scopes) {
    this.context = context;
    this.scopes = scopes;
  }

  @Override
  public @Nullable Runnable before(
      ContainerMethod method, Object self, @Nullable Object[] arguments, DeliveryScope scope)
      throws ReflectiveOperationException {
    if (method == ContainerMethod.LIBERTY_SCHEDULE) {
      return schedule(self, arguments);
    }
    if (method == ContainerMethod.LIBERTY_ACCEPT) {
      return counted.get(self) != null ? SKIP : null;
    }
    if (method == ContainerMethod.LIBERTY_RUN) {
      Admission admission = admissions.take(self);
      return admission != null || context.mayGate() ? scope.open(admission) : null;
    }
    HeldDeliveries held = listeners.get(self);
    return held == null ? null : held::clear;
  }

  private @Nullable Runnable schedule(Object work, @Nullable Object[] arguments)
      throws ReflectiveOperationException {
    List<?> messages = (List<?>) requireNonNull(arguments[0]);
    Object listener = requireNonNull(arguments[2]);
    HeldDeliveries held = listeners.get(listener);
    if (!context.mayGate() && (held == null || held.isIdle())) {
      return null;
    }
    Object connection = requireNonNull(OptionalMembers.read(listener, "_connection"));
    Object converter =
        OptionalMembers.read(
            connection, "getEndpointActivation()", "getEndpointInvoker()", "_jmsUtils");
    if (converter == null) {
      return null; // The bean is not one for JMS.
    }
    held = held != null ? held : listeners.put(listener, null, describe(connection));
    Object first = HostMethods.call(messages.get(0), "getMessage");
    GatedMessage message =
        context.describe(
            held.endpoint,
            requireNonNull(HostMethods.call(converter, "inboundMessagePath", first, null, null)));
    Method original = HostMethods.find(work.getClass(), "schedule", 3);
    HostMethods.call(work, "workAccepted", (Object) null);
    counted.put(work, null, true);
    held.add(
        message,
        new HeldDeliveries.Delivery() {
          @Override
          public void passOn(Admission admission) throws Throwable {
            admissions.put(work, admission);
            HostMethods.callUnhooked(scopes.get(), original, work, arguments);
          }

          /** A message that is still locked when its session closes counts as a failed delivery. */
          @Override
          public void giveBack() throws ReflectiveOperationException {
            RequiredMembers.write(
                RequiredMembers.field(work.getClass(), "_messages"), work, messages);
            HostMethods.call(work, "unlockMessages", false);
          }
        });
    return SKIP;
  }

  private HeldDeliveries describe(Object connection) {
    Object spec =
        requireNonNull(
            OptionalMembers.read(connection, "getEndpointConfiguration()", "getActivationSpec()"));
    Object source = OptionalMembers.read(spec, "getDestination()");
    return new HeldDeliveries(
        context,
        Consumers.endpoint(
            context,
            Consumers.client(
                OptionalMembers.read(spec, "getClientId()"),
                OptionalMembers.read(spec, "getUserName()")),
            source == null ? null : context.addressOf(source)),
        () -> true);
  }
}
