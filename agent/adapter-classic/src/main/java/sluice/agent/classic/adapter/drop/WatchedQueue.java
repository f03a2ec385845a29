package sluice.agent.classic.adapter.drop;

import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.ClientIdentities;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.MessageLocation;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.reflect.SideTable;
import sluice.spi.drop.DropController;

/** Connects one queue or subscription to the controller that applies its drop rules. */
public final class WatchedQueue {
  private static final SideTable<Object, WatchedQueue> ALL = new SideTable<>();

  /** Whether any has been created. Until then, no message pays for a look-up. */
  private static volatile boolean everNeeded;

  public final DropController dropController;
  private final MessageFields fields = new MessageFields();
  private volatile MessageLocation last;
  private volatile @Nullable ConsumerInfo served;

  private WatchedQueue(DropController dropController, ActiveMQDestination name) {
    this.dropController = dropController;
    last = new MessageLocation(name);
  }

  /** The queue's instance, created if need be. Null as long as no policy has needed one. */
  public static @Nullable WatchedQueue of(Queue queue) {
    WatchedQueue known = everNeeded ? ALL.get(queue) : null;
    if (known != null || !RUNTIME.features().watchesQueues()) {
      return known;
    }
    WatchedQueue watched = create(queue, new ClassicQueueHandle(), queue.getActiveMQDestination());
    watched.dropController.noteAddress(watched.last.address);
    return watched;
  }

  /** As for a queue; also null for the broker's own advisories. */
  @SuppressWarnings(
      "ReferenceEquality") // A durable subscription's next consumer brings a new ConsumerInfo.
  public static @Nullable WatchedQueue of(AbstractSubscription subscription) {
    WatchedQueue watched = everNeeded ? ALL.get(subscription) : null;
    if (watched == null) {
      if (!RUNTIME.features().watchesQueues()
          || AdvisorySupport.isAdvisoryTopic(subscription.getActiveMQDestination())) {
        return null;
      }
      watched =
          create(subscription, new SubscriptionHandle(), subscription.getActiveMQDestination());
    }
    if (watched.served != subscription.getConsumerInfo()) {
      watched.serve(subscription);
    }
    return watched;
  }

  void meet(Destination destination) {
    dropController.noteAddress(new MessageLocation(destination.getActiveMQDestination()).address);
  }

  synchronized void arrived(Message message, Destination region) {
    MessageLocation where = last.locate(message, region.getActiveMQDestination());
    last = where;
    fields.lookAt(message);
    try {
      dropController.arrived(
          where.address, fields, MessageFields.stampOf(message), WireSize.OPENWIRE.of(message));
    } finally {
      fields.lookAt(null);
    }
  }

  private static <Q> WatchedQueue create(
      Q owner, BacklogHandle<Q> handle, ActiveMQDestination name) {
    everNeeded = true;
    return ALL.put(owner, null, new WatchedQueue(RUNTIME.newDropController(owner, handle), name));
  }

  /**
   * Tells the drop controller who the subscriber is. Of a durable subscriber that has not been back
   * since a restart, too little is known for a policy to match it.
   */
  private synchronized void serve(AbstractSubscription subscription) {
    ConsumerInfo info = subscription.getConsumerInfo();
    ConnectionContext context = subscription.getContext();
    dropController.setOwner(
        context.getConnection() == null
            ? null
            : ClientIdentities.of(context, info.getConsumerId().getParentId()));
    subscription.getDestinations().forEach(this::meet);
    served = info;
  }
}
