package sluice.agent.classic.adapter;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.AccessibleObject;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.TopicSubscription;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import org.apache.activemq.network.NetworkBridgeConfiguration;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Source;

/** The few members of the broker that are not public. If one is missing, no gate ever holds. */
final class Internals {
  private static final MethodHandle DISPATCH_MATCHED;
  private static final MethodHandle IS_PREPARED;

  static {
    try {
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      DISPATCH_MATCHED =
          lookup.unreflect(open(TopicSubscription.class.getDeclaredMethod("dispatchMatched")));
      IS_PREPARED =
          lookup.unreflect(
              open(
                  DurableTopicSubscription.class.getDeclaredMethod(
                      "trackedInPendingTransaction", MessageReference.class)));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this broker version is not supported", e);
    }
  }

  private Internals() {}

  static void dispatchMatched(TopicSubscription subscription) {
    try {
      DISPATCH_MATCHED.invokeExact(subscription);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  /** The broker steps over such a message, so it needs no turn. */
  static boolean awaitsPreparedTransaction(AbstractSubscription subscription, MessageReference node)
      throws Throwable {
    return subscription instanceof DurableTopicSubscription
        && (boolean) IS_PREPARED.invokeExact((DurableTopicSubscription) subscription, node);
  }

  static String nameOf(DemandForwardingBridgeSupport bridge) {
    return ((NetworkBridgeConfiguration) requireNonNull(read(bridge, "configuration"))).getName();
  }

  static @Nullable String localClientIdOf(DemandForwardingBridgeSupport bridge) {
    return (String) read(bridge, "localClientId");
  }

  /** A source that runs the broker's code with the context class loader that it expects. */
  static Source source(Source.Dispatcher work) {
    return Subscriber.ENFORCER.source(() -> asHost(work));
  }

  private static boolean asHost(Source.Dispatcher work) throws Exception {
    Thread thread = Thread.currentThread();
    ClassLoader own = thread.getContextClassLoader();
    thread.setContextClassLoader(TopicSubscription.class.getClassLoader());
    try {
      return work.dispatch();
    } finally {
      thread.setContextClassLoader(own);
    }
  }

  private static @Nullable Object read(DemandForwardingBridgeSupport bridge, String field) {
    try {
      return open(DemandForwardingBridgeSupport.class.getDeclaredField(field)).get(bridge);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this broker version is not supported", e);
    }
  }

  private static <T extends AccessibleObject> T open(T member) {
    member.setAccessible(true);
    return member;
  }
}
