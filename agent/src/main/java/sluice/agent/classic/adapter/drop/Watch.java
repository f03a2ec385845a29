package sluice.agent.classic.adapter.drop;

import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Clients;
import sluice.agent.classic.adapter.Internals;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.Whereabouts;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.runtime.SideTable;
import sluice.enforcement.Waitlist;

/** Ties one queue or subscription to its waitlist. */
public final class Watch {
  private static final SideTable<Object, Watch> ALL = new SideTable<>();

  /** Until then, no message pays for a look-up. */
  private static volatile boolean everNeeded;

  public final Waitlist line;
  private final MessageFields fields = new MessageFields();
  private volatile Whereabouts last;
  private volatile @Nullable ConsumerInfo served;

  private Watch(Object owner, ActiveMQDestination name) {
    line = Internals.ENFORCER.waitlist(new Sweeper(owner));
    last = new Whereabouts(name);
  }

  /** Null as long as no policy has asked for one. */
  public static @Nullable Watch of(Queue queue) {
    Watch known = everNeeded ? ALL.get(queue) : null;
    if (known != null || !Internals.ENFORCER.watchesLines()) {
      return known;
    }
    Watch watch = create(queue, queue.getActiveMQDestination());
    watch.line.meet(watch.last.address);
    return watch;
  }

  /** As for a queue; also null for the broker's own advisories. */
  @SuppressWarnings(
      "ReferenceEquality") // A durable subscription's next consumer brings a new info.
  public static @Nullable Watch of(AbstractSubscription subscription) {
    Watch watch = everNeeded ? ALL.get(subscription) : null;
    if (watch == null) {
      if (!Internals.ENFORCER.watchesLines()
          || AdvisorySupport.isAdvisoryTopic(subscription.getActiveMQDestination())) {
        return null;
      }
      watch = create(subscription, subscription.getActiveMQDestination());
    }
    if (watch.served != subscription.getConsumerInfo()) {
      watch.serve(subscription);
    }
    return watch;
  }

  void meet(Destination destination) {
    line.meet(new Whereabouts(destination.getActiveMQDestination()).address);
  }

  synchronized void arrived(Message message, Destination region) {
    Whereabouts where = last.orThoseOf(message, region.getActiveMQDestination());
    last = where;
    fields.lookAt(message);
    try {
      line.arrived(
          where.address, fields, MessageFields.stampOf(message), WireSize.OPENWIRE.of(message));
    } finally {
      fields.lookAt(null);
    }
  }

  private static Watch create(Object owner, ActiveMQDestination name) {
    everNeeded = true;
    return ALL.put(owner, null, new Watch(owner, name));
  }

  /**
   * Of a durable subscriber that has not been back since a restart, too little is known to pick it.
   */
  private synchronized void serve(AbstractSubscription subscription) {
    ConsumerInfo info = subscription.getConsumerInfo();
    ConnectionContext context = subscription.getContext();
    line.serve(
        context.getConnection() == null
            ? null
            : Clients.of(context, info.getConsumerId().getParentId()));
    subscription.getDestinations().forEach(this::meet);
    served = info;
  }
}
