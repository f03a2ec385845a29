package sluice.agent.classic.adapter;

import java.lang.invoke.MethodHandle;
import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.TopicSubscription;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import org.apache.activemq.network.NetworkBridgeConfiguration;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.AgentRuntime;
import sluice.agent.runtime.RequiredMembers;
import sluice.enforcement.DispatchTrigger;
import sluice.enforcement.Enforcer;

/**
 * What all parts of the adapter need: the enforcer, and a few members of the broker that are not
 * public. If one is missing, no gate ever holds.
 */
public final class BrokerInternals {
  public static final Enforcer ENFORCER = AgentRuntime.get().enforcer;

  private static final MethodHandle DISPATCH_MATCHED =
      RequiredMembers.handle(TopicSubscription.class, "dispatchMatched");
  private static final MethodHandle IS_PREPARED =
      RequiredMembers.handle(
          PrefetchSubscription.class, "trackedInPendingTransaction", MessageReference.class);

  private BrokerInternals() {}

  public static void dispatchMatched(TopicSubscription subscription) {
    try {
      DISPATCH_MATCHED.invokeExact(subscription);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  /** The broker steps over such a message, so it needs no turn. */
  public static boolean awaitsPreparedTransaction(
      AbstractSubscription subscription, MessageReference node) {
    try {
      return subscription instanceof DurableTopicSubscription
          && (boolean) IS_PREPARED.invokeExact((PrefetchSubscription) subscription, node);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  static NetworkBridgeConfiguration configurationOf(DemandForwardingBridgeSupport bridge) {
    return (NetworkBridgeConfiguration) RequiredMembers.read(bridge, "configuration");
  }

  static @Nullable String localClientIdOf(DemandForwardingBridgeSupport bridge) {
    return (String)
        RequiredMembers.readOrNull(
            RequiredMembers.field(DemandForwardingBridgeSupport.class, "localClientId"), bridge);
  }

  /** A source that runs the broker's code with the context class loader that it expects. */
  public static DispatchTrigger dispatchTrigger(DispatchTrigger.Dispatcher work) {
    return ENFORCER.dispatchTrigger(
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
    return ((Broker) RequiredMembers.read(subscription, "broker")).getBrokerService();
  }

  /** False for a durable subscription whose consumer is away. */
  public static boolean isOnline(Subscription subscription) {
    return !(subscription instanceof DurableTopicSubscription)
        || ((DurableTopicSubscription) subscription).isActive();
  }
}
