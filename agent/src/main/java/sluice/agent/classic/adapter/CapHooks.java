package sluice.agent.classic.adapter;

import static java.util.concurrent.TimeUnit.SECONDS;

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
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Members;
import sluice.agent.runtime.Seats;
import sluice.agent.runtime.SideTable;
import sluice.agent.runtime.Sluice;
import sluice.enforcement.cap.NoRoomException;
import sluice.policy.match.Address;
import sluice.policy.match.Client;

/**
 * Keeps the roll of subscribers, and refuses those over a cap before the broker has done anything
 * for them.
 */
public final class CapHooks {
  /**
   * A failover client sends its consumers again right after it reconnects, and hears of no refusal.
   */
  private static final long REPLAY_NANOS = SECONDS.toNanos(5);

  private static final SideTable<Region, Seats<ConsumerId>> SEATS = new SideTable<>(Seats::clear);
  private static final SideTable<ConnectionContext, Long> RECONNECTED = new SideTable<>();

  private static final int MOST_REDIRECTED = 200;

  /** The latest requests that were sent elsewhere. One that comes back is refused. */
  private static final ConcurrentLinkedQueue<ConsumerId> REDIRECTED = new ConcurrentLinkedQueue<>();

  private CapHooks() {}

  /** A connection whose subscriber is over a cap, and what it is told if it stays. */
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
    boolean seated = false;
    Exception answer = null;
    try {
      try {
        seated = seat(region, context, info, broker);
      } catch (NoRoomException refusal) {
        answer = forTheClient(refusal);
        redirect(context, info, answer);
      }
    } catch (Throwable fault) {
      Log.fault("a subscriber cap", fault);
    }
    if (answer != null) {
      throw answer;
    }
    try {
      return region.addConsumer(context, info);
    } catch (Throwable failure) {
      if (seated) {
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

  /** Left unanswered, the client repeats its request at the other broker. */
  private static void redirect(ConnectionContext context, ConsumerInfo info, Exception answer) {
    if (!REDIRECTED.remove(info.getConsumerId())
        && info.isResponseRequired()
        && context.getConnection() instanceof TransportConnection
        && Sluice.get().redirect(new Refused(context, answer), info)) {
      if (REDIRECTED.size() >= MOST_REDIRECTED) {
        REDIRECTED.poll();
      }
      REDIRECTED.add(info.getConsumerId());
      // The connection looks for the flag only in the context of its latest send or
      // acknowledgement.
      Members.write(
          Members.field(TransportConnection.class, "context"), context.getConnection(), context);
      context.setDontSendReponse(true);
    }
  }

  /** False if it needs no seat, or has one. */
  private static boolean seat(
      Region region, ConnectionContext context, ConsumerInfo info, RegionBroker broker)
      throws NoRoomException {
    boolean replayed = isReplayed(context) && !REDIRECTED.contains(info.getConsumerId());
    if (!counts(context, info)) {
      return false;
    }
    noteThoseFromBeforeAnAttach(broker.getQueueRegion());
    noteThoseFromBeforeAnAttach(broker.getTopicRegion());
    Seats<ConsumerId> seats = SEATS.get(region);
    boolean returns =
        replayed
            || (info.isDurable()
                && region instanceof TopicRegion
                && ((TopicRegion) region)
                    .durableSubscriptionExists(
                        new SubscriptionKey(context.getClientId(), info.getSubscriptionName())));
    return seats != null
        && seats.admit(info.getConsumerId(), clientOf(context, info), addressesOf(info), returns);
  }

  private static void leave(Region region, ConsumerInfo info) {
    try {
      Seats<ConsumerId> seats = SEATS.get(region);
      if (seats != null) {
        seats.leave(info.getConsumerId());
      }
    } catch (Throwable fault) {
      Log.fault("a subscriber cap", fault);
    }
  }

  private static void noteThoseFromBeforeAnAttach(Region region) {
    Seats<ConsumerId> known = SEATS.get(region);
    Seats<ConsumerId> seats = known != null ? known : SEATS.put(region, null, new Seats<>());
    Map<ConsumerId, Subscription> present = ((AbstractRegion) region).getSubscriptions();
    seats.fillOnce(
        () ->
            present.forEach(
                (id, subscription) -> {
                  ConsumerInfo info = subscription.getConsumerInfo();
                  if (Internals.isOnline(subscription) && counts(subscription.getContext(), info)) {
                    seats.found(
                        id,
                        clientOf(subscription.getContext(), info),
                        addressesOf(info),
                        () -> present.containsKey(id) && Internals.isOnline(subscription));
                  }
                }));
  }

  /**
   * The client makes a JMSException of it. A stack trace would go along, and add kilobytes to a
   * full link.
   */
  private static Exception forTheClient(NoRoomException refusal) {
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
        && !Clients.isBridge(context, info)
        && !AdvisorySupport.isAdvisoryTopic(info.getDestination());
  }

  private static Client clientOf(ConnectionContext context, ConsumerInfo info) {
    return Clients.of(context, info.getConsumerId().getParentId());
  }

  private static List<Address> addressesOf(ConsumerInfo info) {
    ActiveMQDestination named = info.getDestination();
    return (named.isComposite() ? Stream.of(named.getCompositeDestinations()) : Stream.of(named))
        .map(each -> new Whereabouts(each).address)
        .collect(Collectors.toList());
  }
}
