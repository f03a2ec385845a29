package sluice.agent.jms.container;

import static java.util.Objects.requireNonNull;

import java.lang.ref.WeakReference;
import java.util.Iterator;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.client.EmbeddedConnections;
import sluice.agent.reflect.OptionalMembers;
import sluice.spi.application.Admission;
import sluice.spi.application.Endpoint;
import sluice.spi.application.EndpointGate;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.host.DetachAction;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Gates one consumer of Artemis's resource adapter. The client queues one task for each message in
 * the consumer's buffer, and runs those in turn. A task whose message is refused is skipped, and
 * queued again later.
 */
final class ArtemisBeanConsumer implements DetachAction {
  private static final String JMS_MESSAGE =
      "org.apache.activemq.artemis.jms.client.ActiveMQMessage";

  private final ContainerContext context;
  private final WeakReference<Object> consumer;
  private final Endpoint endpoint;
  private final EndpointGate gate;

  /** The tasks that were skipped and have not been queued again. */
  private final AtomicInteger skipped = new AtomicInteger();

  private volatile WeakReference<@Nullable Object> refused = new WeakReference<>(null);

  ArtemisBeanConsumer(ContainerContext context, Object consumer, Object handler) {
    this.context = context;
    this.consumer = new WeakReference<>(consumer);
    Client.Builder client =
        Consumers.client(
                OptionalMembers.read(handler, "activation", "spec", "getClientID()"),
                OptionalMembers.read(handler, "session", "username"))
            .embeddedConnection(
                EmbeddedConnections.idOfArtemis(
                    requireNonNull(OptionalMembers.read(handler, "cf"))));
    endpoint = Consumers.endpoint(context, client, queueOf(handler));
    DispatchTrigger trigger = context.runtime().newTrigger(this::retry);
    gate = context.runtime().application().newEndpointGate(trigger::wake);
  }

  boolean hasSkipped() {
    return skipped.get() > 0;
  }

  /** Answers as {@link ResourceAdapter#before} does. One thread at a time calls it. */
  @Nullable Runnable beforeDelivery(Object self, DeliveryScope scope)
      throws ReflectiveOperationException {
    // Counted first, so that a wake that follows a refusal at once finds a task to queue.
    skipped.incrementAndGet();
    Admission admission = null;
    Object next = null;
    try {
      next = context.mayGate() ? nextOf(self) : null;
      if (next == null || next != refused.get()) {
        gate.withdraw();
      }
      if (next != null) {
        admission = gate.admit(context.describe(endpoint, asJms(self, next)));
        if (admission == null) {
          refused = new WeakReference<>(next);
          context.runtime().agent().onDetach(this);
          return ResourceAdapter.SKIP;
        }
      }
    } catch (ReflectiveOperationException | RuntimeException | LinkageError fault) {
      context.log().fault("pacing a bean", fault);
      gate.withdraw();
    }
    takeSkipped();
    retry();
    // A message of a higher priority may still arrive before the client takes the next one.
    Object admitted = next;
    return scope.open(
        admission, message -> OptionalMembers.read(message, "getCoreMessage()") == admitted);
  }

  @Override
  public boolean handBack() throws ReflectiveOperationException {
    retry();
    return !hasSkipped();
  }

  /**
   * Queues one skipped task, which queues the next once its message has gone. While nothing is
   * gated it queues all, since the hooks may be about to go.
   */
  private boolean retry() throws ReflectiveOperationException {
    Object live = consumer.get();
    if (live == null) {
      gate.withdraw();
      return false;
    }
    while (takeSkipped()) {
      HostMethods.call(live, "queueExecutor");
      if (context.mayGate()) {
        break;
      }
    }
    return false;
  }

  private boolean takeSkipped() {
    return skipped.getAndUpdate(count -> Math.max(0, count - 1)) > 0;
  }

  /** The message that the client will give the bean next, if it will give it any. */
  private static @Nullable Object nextOf(Object consumer) throws ReflectiveOperationException {
    if (isSet(consumer, "closing") || isSet(consumer, "stopped")) {
      return null;
    }
    Object next;
    synchronized (consumer) {
      Object buffer = requireNonNull(OptionalMembers.read(consumer, "buffer"));
      Iterator<?> messages = (Iterator<?>) requireNonNull(HostMethods.call(buffer, "iterator"));
      next = messages.hasNext() ? messages.next() : null;
      HostMethods.call(messages, "close");
    }
    return next == null || isSet(next, "isExpired()") ? null : next;
  }

  /** Wraps it as the adapter will. A large message's body has not arrived, and is left alone. */
  private static Object asJms(Object consumer, Object message) throws ReflectiveOperationException {
    Object handler = requireNonNull(OptionalMembers.read(consumer, "handler"));
    Class<?> type = Class.forName(JMS_MESSAGE, false, handler.getClass().getClassLoader());
    Object wrapper =
        HostMethods.find(type, "createMessage", 3)
            .invoke(
                null,
                message,
                OptionalMembers.read(handler, "session"),
                OptionalMembers.read(handler, "options"));
    if (!isSet(message, "isLargeMessage()")) {
      HostMethods.call(wrapper, "doBeforeReceive");
    }
    return wrapper;
  }

  private static @Nullable Address queueOf(Object handler) {
    Object activation = requireNonNull(OptionalMembers.read(handler, "activation"));
    Object name = OptionalMembers.read(activation, "getAddress()");
    return name == null || isSet(activation, "isTopic()")
        ? null
        : Address.of(Address.Kind.QUEUE, name.toString().replaceFirst(".*::", ""));
  }

  private static boolean isSet(Object owner, String member) {
    return Boolean.TRUE.equals(OptionalMembers.read(owner, member));
  }
}
