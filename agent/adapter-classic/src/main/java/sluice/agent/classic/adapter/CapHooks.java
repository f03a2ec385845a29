package sluice.agent.classic.adapter;

import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.TransportConnection;
import org.apache.activemq.broker.region.AbstractRegion;
import org.apache.activemq.broker.region.Region;
import org.apache.activemq.broker.region.RegionBroker;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.TopicRegion;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerId;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.util.SubscriptionKey;
import sluice.agent.reflect.RequiredMembers;
import sluice.agent.reflect.SideTable;
import sluice.spi.cap.CapExceededException;
import sluice.spi.cap.SubscriberSlots;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Hooks that count subscribers as they come and go, and refuse one over a cap before the broker has
 * done anything for it.
 */
public final class CapHooks {
  /**
   * How long after a reconnect a subscriber is never refused. A failover client sends its consumers
   * again right after it reconnects, and would not hear of a refusal.
   */
  private static final long REPLAY_NANOS = SECONDS.toNanos(5);

  private static final SideTable<Region, SubscriberSlots<ConsumerId>> SLOTS =
      new SideTable<>(SubscriberSlots::clear);
  private static final SideTable<ConnectionContext, Long> RECONNECTED = new SideTable<>();

  private static final int MOST_REDIRECTED = 200;

  /** The consumers most recently redirected to another broker. One that comes back is refused. */
  private static final ConcurrentLinkedQueue<ConsumerId> REDIRECTED = new ConcurrentLinkedQueue<>();

  private CapHooks() {}

  /**
   * A connection whose subscriber is over a cap, and the error that it gets if it is not
   * redirected.
   */
  public static final class Refused {
    public final ConnectionContext context;
    public final Exception answer;

    Refused(ConnectionContext context, Exception answer) {
      this.context = context;
      this.answer = answer;
    }
  }

  public static Subscription addIfAdmitted(
      Region region, ConnectionContext context, ConsumerInfo info, RegionBroker broker)
      throws Exception {
    boolean hasSlot = false;
    Exception answer = null;
    try {
      try {
        hasSlot = takeSlot(region, context, info, broker);
      } catch (CapExceededException refusal) {
        answer = forTheClient(refusal);
        redirect(context, info, answer);
      }
    } catch (Throwable fault) {
      LOG.fault("a subscriber cap", fault);
    }
    if (answer != null) {
      throw answer;
    }
    try {
      return region.addConsumer(context, info);
    } catch (Throwable failure) {
      if (hasSlot) {
        leave(region, info);
      }
      throw failure;
    }
  }

  public static void remove(
      Region region, ConnectionContext context, ConsumerInfo info, RegionBroker broker)
      throws Exception {
    try {
      region.removeConsumer(context, info);
    } finally {
      leave(region, info);
    }
  }

  /**
   * Tries to send the subscriber to another broker. Its request is then left unanswered, so the
   * client repeats it there.
   */
  private static void redirect(ConnectionContext context, ConsumerInfo info, Exception answer) {
    if (!REDIRECTED.remove(info.getConsumerId())
        && info.isResponseRequired()
        && context.getConnection() instanceof TransportConnection
        && AGENT.redirect(new Refused(context, answer), info)) {
      if (REDIRECTED.size() >= MOST_REDIRECTED) {
        REDIRECTED.poll();
      }
      REDIRECTED.add(info.getConsumerId());
      // The connection looks for the flag only in the context of its latest send or
      // acknowledgement.
      RequiredMembers.write(
          RequiredMembers.field(TransportConnection.class, "context"),
          context.getConnection(),
          context);
      context.setDontSendReponse(true);
    }
  }

  /** Takes a slot under the caps for the subscriber. False if it needs none, or has one. */
  private static boolean takeSlot(
      Region region, ConnectionContext context, ConsumerInfo info, RegionBroker broker)
      throws CapExceededException {
    boolean replayed = isReplayed(context) && !REDIRECTED.contains(info.getConsumerId());
    if (!counts(context, info)) {
      return false;
    }
    noteThoseFromBeforeAnAttach(broker.getQueueRegion());
    noteThoseFromBeforeAnAttach(broker.getTopicRegion());
    SubscriberSlots<ConsumerId> slots = SLOTS.get(region);
    boolean returns =
        replayed
            || (info.isDurable()
                && region instanceof TopicRegion
                && ((TopicRegion) region)
                    .durableSubscriptionExists(
                        new SubscriptionKey(context.getClientId(), info.getSubscriptionName())));
    return slots != null
        && slots.admit(info.getConsumerId(), clientOf(context, info), addressesOf(info), returns);
  }

  private static void leave(Region region, ConsumerInfo info) {
    try {
      SubscriberSlots<ConsumerId> slots = SLOTS.get(region);
      if (slots != null) {
        slots.leave(info.getConsumerId());
      }
    } catch (Throwable fault) {
      LOG.fault("a subscriber cap", fault);
    }
  }

  private static void noteThoseFromBeforeAnAttach(Region region) {
    SubscriberSlots<ConsumerId> known = SLOTS.get(region);
    SubscriberSlots<ConsumerId> slots =
        known != null ? known : SLOTS.put(region, null, RUNTIME.newSubscriberSlots());
    Map<ConsumerId, Subscription> present = ((AbstractRegion) region).getSubscriptions();
    slots.fillOnce(
        () ->
            present.forEach(
                (id, subscription) -> {
                  ConsumerInfo info = subscription.getConsumerInfo();
                  if (BrokerInternals.isOnline(subscription)
                      && counts(subscription.getContext(), info)) {
                    slots.found(
                        id,
                        clientOf(subscription.getContext(), info),
                        addressesOf(info),
                        () -> present.containsKey(id) && BrokerInternals.isOnline(subscription));
                  }
                }));
  }

  /**
   * The refusal as it is sent to the client, which makes a JMSException of it. It has no stack
   * trace, since that would add kilobytes to a full link.
   */
  private static Exception forTheClient(CapExceededException refusal) {
    Exception bare = new IllegalStateException(refusal.getMessage());
    bare.setStackTrace(new StackTraceElement[0]);
    return bare;
  }

  private static boolean isReplayed(ConnectionContext context) {
    long now = System.nanoTime();
    return context.isReconnect() && now - RECONNECTED.put(context, null, now) < REPLAY_NANOS;
  }

  private static boolean counts(ConnectionContext context, ConsumerInfo info) {
    return info.getDestination() != null
        && !info.getDestination().isTemporary()
        && !info.isBrowser()
        && !ClientIdentities.isBridge(context, info)
        && !AdvisorySupport.isAdvisoryTopic(info.getDestination());
  }

  private static Client clientOf(ConnectionContext context, ConsumerInfo info) {
    return ClientIdentities.of(context, info.getConsumerId().getParentId());
  }

  private static List<Address> addressesOf(ConsumerInfo info) {
    ActiveMQDestination named = info.getDestination();
    return (named.isComposite() ? Stream.of(named.getCompositeDestinations()) : Stream.of(named))
        .map(each -> new MessageLocation(each).address)
        .collect(Collectors.toList());
  }
}
