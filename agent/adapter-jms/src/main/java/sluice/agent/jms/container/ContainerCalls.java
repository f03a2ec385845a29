package sluice.agent.jms.container;

import java.lang.reflect.Method;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.instrument.ContainerMethod;

/**
 * Receives the hooks in resource adapters, and passes each to the class for its product.
 *
 * <p>A message of a known adapter passes an {@code EndpointGate} where the adapter would ask the
 * server for a thread. Its {@code Admission} then travels to the thread that calls the bean, and
 * reaches the hook of {@code onMessage} in that thread's {@link DeliveryScope}.
 */
public final class ContainerCalls {
  private static final String PLACE = "a resource adapter's delivery";

  @SuppressWarnings("ThreadLocalUsage") // The agent has one instance.
  private final ThreadLocal<DeliveryScope> scopes = ThreadLocal.withInitial(DeliveryScope::new);

  private final ContainerContext context;
  private final ArtemisResourceAdapter artemis;
  private final ClassicResourceAdapter classic;
  private final LibertyResourceAdapter liberty;
  private final OpenMqResourceAdapter openMq;
  private final AnyResourceAdapter any;

  public ContainerCalls(ContainerContext context) {
    this.context = context;
    artemis = new ArtemisResourceAdapter(context);
    classic = new ClassicResourceAdapter(context, scopes::get);
    liberty = new LibertyResourceAdapter(context, scopes::get);
    openMq = new OpenMqResourceAdapter(context);
    any = new AnyResourceAdapter(context);
  }

  /** Whether the listener is a resource adapter's own, whose hook does the gating. */
  public static boolean isOfAdapter(Object listener) {
    return listener.getClass().getName().equals(OpenMqResourceAdapter.LISTENER);
  }

  public DeliveryScope scope() {
    return scopes.get();
  }

  /** Whether the call has been made or put off. It throws only what the method itself throws. */
  public boolean intercept(
      ContainerMethod method,
      Object self,
      @Nullable Object first,
      @Nullable Object second,
      @Nullable Object third)
      throws Throwable {
    DeliveryScope scope;
    Method original;
    @Nullable Object[] arguments;
    Runnable afterwards;
    try {
      if (method == ContainerMethod.ARTEMIS_DELIVER && !artemis.concerns(self)) {
        return false; // Every listener of that client comes here, so this allocates nothing.
      }
      scope = scopes.get();
      if (scope.callee == self) {
        scope.callee = null;
        return false;
      }
      original = HostMethods.find(self.getClass(), method.methodName, method.parameters);
      arguments = Arrays.copyOf(new @Nullable Object[] {first, second, third}, method.parameters);
      afterwards = adapterOf(method).before(method, self, arguments, scope);
    } catch (Throwable fault) {
      context.log().fault(PLACE, fault);
      return false;
    }
    if (afterwards == null || afterwards == ResourceAdapter.SKIP) {
      return afterwards != null;
    }
    try {
      HostMethods.callUnhooked(scope, original, self, arguments);
    } finally {
      runGuarded(afterwards);
    }
    return true;
  }

  /** A pooled session of Classic's has taken that dispatch, or none. */
  public void sessionDequeued(@Nullable Object dispatch) {
    classic.dequeued(dispatch, scopes.get());
  }

  /** The named class of an adapter is about to have the container begin a transaction. */
  public void beforeDelivery(Object endpoint, String callerClass) {
    // A session of Classic's that was running at an attach comes here. Its next messages may hold
    // the permits that it would wait for.
    any.beforeDelivery(endpoint, scopes.get(), !callerClass.startsWith("org.apache.activemq.ra."));
  }

  public void afterDelivery() {
    scopes.get().endTransaction();
  }

  private void runGuarded(Runnable action) {
    try {
      action.run();
    } catch (Throwable fault) {
      context.log().fault(PLACE, fault);
    }
  }

  private ResourceAdapter adapterOf(ContainerMethod method) {
    switch (method) {
      case ARTEMIS_DELIVER:
        return artemis;
      case CLASSIC_DISPATCH:
      case CLASSIC_DISPOSE:
      case CLASSIC_INTERRUPT:
      case CLASSIC_RUN:
      case CLASSIC_RETURN_SESSION:
        return classic;
      case LIBERTY_SCHEDULE:
      case LIBERTY_ACCEPT:
      case LIBERTY_RUN:
      case LIBERTY_STOP:
        return liberty;
      case OPEN_MQ_DISPATCH:
      case OPEN_MQ_RUN:
        return openMq;
      case DEACTIVATE:
        return any;
    }
    throw new AssertionError(method);
  }
}
