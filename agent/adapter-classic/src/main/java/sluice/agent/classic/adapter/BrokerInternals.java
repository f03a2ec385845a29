package sluice.agent.classic.adapter;

import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.lang.invoke.MethodHandle;
import java.lang.reflect.Field;
import java.util.List;
import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.BaseDestination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.TopicSubscription;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import org.apache.activemq.network.NetworkBridgeConfiguration;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.dispatch.DispatchTrigger;

/**
 * Gives the adapter access to a few non-public members of the broker. If a member is missing, no
 * gate ever holds a message.
 */
public final class BrokerInternals {

  private static final MethodHandle DISPATCH_MATCHED =
      RequiredMembers.handle(TopicSubscription.class, "dispatchMatched");

  /** Null before 5.16, where the broker skips no message for a prepared transaction. */
  private static final @Nullable MethodHandle IS_PREPARED =
      RequiredMembers.handleOrNull(
          PrefetchSubscription.class, "trackedInPendingTransaction", MessageReference.class);

  private static final Field BROKER = RequiredMembers.field(AbstractSubscription.class, "broker");
  private static final Field BROKER_SERVICE =
      RequiredMembers.field(BaseDestination.class, "brokerService");

  private static final Field PENDING_LOCK =
      RequiredMembers.field(PrefetchSubscription.class, "pendingLock");
  private static final Field DISPATCH_LOCK =
      RequiredMembers.field(PrefetchSubscription.class, "dispatchLock");
  private static final Field DISPATCHED =
      RequiredMembers.field(PrefetchSubscription.class, "dispatched");

  private BrokerInternals() {}

  /** The lock on the messages that wait for the subscription. Taken before its dispatch lock. */
  public static Object pendingLockOf(PrefetchSubscription subscription) {
    return RequiredMembers.read(PENDING_LOCK, subscription);
  }

  public static Object dispatchLockOf(PrefetchSubscription subscription) {
    return RequiredMembers.read(DISPATCH_LOCK, subscription);
  }

  /** The broker's own list of what is sent and not acknowledged. The dispatch lock guards it. */
  @SuppressWarnings("unchecked")
  public static List<MessageReference> inFlightOf(PrefetchSubscription subscription) {
    return (List<MessageReference>) RequiredMembers.read(DISPATCHED, subscription);
  }

  /** Whether the name can stand for several destinations, by a pattern or as a list. */
  public static boolean isWildcard(ActiveMQDestination name) {
    return name.isPattern() || name.isComposite();
  }

  public static void dispatchMatched(TopicSubscription subscription) {
    try {
      DISPATCH_MATCHED.invokeExact(subscription);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  /**
   * Whether the message is part of a prepared transaction. The broker skips such a message, so it
   * needs no reservation.
   */
  public static boolean awaitsPreparedTransaction(
      AbstractSubscription subscription, MessageReference node) {
    try {
      return IS_PREPARED != null
          && subscription instanceof DurableTopicSubscription
          && (boolean) IS_PREPARED.invokeExact((PrefetchSubscription) subscription, node);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  static NetworkBridgeConfiguration configurationOf(DemandForwardingBridgeSupport bridge) {
    return (NetworkBridgeConfiguration)
        RequiredMembers.read(
            bridge, PackagePrefixes.NETWORK + "DemandForwardingBridgeSupport#configuration");
  }

  static @Nullable String localClientIdOf(DemandForwardingBridgeSupport bridge) {
    return (String)
        RequiredMembers.readOrNull(
            RequiredMembers.field(DemandForwardingBridgeSupport.class, "localClientId"), bridge);
  }

  /**
   * Creates a dispatch trigger that runs the broker's code with the context class loader that this
   * code expects.
   */
  public static DispatchTrigger dispatchTrigger(DispatchTrigger.Dispatcher work) {
    return RUNTIME.newTrigger(
        () -> {
          ClassLoader own = enterHost();
          try {
            return work.dispatch();
          } finally {
            Thread.currentThread().setContextClassLoader(own);
          }
        });
  }

  /** Runs the broker's code with the context class loader that it expects. */
  public static void asHost(Runnable work) {
    ClassLoader own = enterHost();
    try {
      work.run();
    } finally {
      Thread.currentThread().setContextClassLoader(own);
    }
  }

  private static ClassLoader enterHost() {
    ClassLoader own = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(TopicSubscription.class.getClassLoader());
    return own;
  }

  public static BrokerService brokerOf(AbstractSubscription subscription) {
    return ((Broker) RequiredMembers.read(BROKER, subscription)).getBrokerService();
  }

  public static BrokerService brokerOf(Queue queue) {
    return (BrokerService) RequiredMembers.read(BROKER_SERVICE, queue);
  }

  /** False for a durable subscription whose consumer is away. */
  public static boolean isOnline(Subscription subscription) {
    return !(subscription instanceof DurableTopicSubscription)
        || ((DurableTopicSubscription) subscription).isActive();
  }
}
