package sluice.agent.classic.adapter;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.activemq.broker.BrokerRegistry;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.Connection;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DestinationStatistics;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.Message;
import sluice.spi.inspect.BrokerInspector;
import sluice.spi.inspect.InspectedConsumer;
import sluice.spi.inspect.InspectedQueue;
import sluice.spi.message.Address;
import sluice.spi.message.MessageView;

/** Shows a diagnosis the queues and subscriptions of all Classic brokers of one class loader. */
final class QueueInspector implements BrokerInspector {
  @Override
  public void inspect(Consumer<InspectedQueue> reader) {
    for (BrokerService broker :
        new ArrayList<>(BrokerRegistry.getInstance().getBrokers().values())) {
      if (broker.isStarted()) {
        inspect(broker, reader);
      }
    }
  }

  private static void inspect(BrokerService broker, Consumer<InspectedQueue> reader) {
    // A wildcard subscription is a consumer of many topics.
    Set<Subscription> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Destination destination : broker.getRegionBroker().getDestinationMap().values()) {
      if (destination.getActiveMQDestination().isQueue()) {
        if (destination.getDestinationStatistics().getMessages().getCount() > 0) {
          reader.accept(new OfQueue(broker.getBrokerName(), destination));
        }
        continue;
      }
      for (Subscription subscription : destination.getConsumers()) {
        if (seen.add(subscription)
            && subscription.getPendingQueueSize() + subscription.getDispatchedQueueSize() > 0) {
          reader.accept(new OfSubscription(subscription, destination.getActiveMQDestination()));
        }
      }
    }
  }

  /** What queues and subscriptions have in common: their consumers. */
  private abstract static class Backlog implements InspectedQueue {
    final List<Subscription> subscriptions;
    private final ActiveMQDestination name;

    Backlog(ActiveMQDestination name, List<Subscription> all) {
      this.name = name;
      subscriptions = new ArrayList<>(all);
      subscriptions.removeIf(each -> each.isBrowser() || !BrokerInternals.isOnline(each));
    }

    @Override
    public Address address() {
      return new MessageLocation(name).address;
    }

    @Override
    public List<InspectedConsumer> consumers() {
      List<InspectedConsumer> consumers = new ArrayList<>();
      for (Subscription each : subscriptions) {
        ConsumerInfo info = each.getConsumerInfo();
        Connection connection = each.getContext().getConnection();
        consumers.add(
            new InspectedConsumer(
                info.getConsumerId().toString(),
                ClientIdentities.of(each.getContext(), info.getConsumerId().getParentId()),
                connection == null ? null : connection.getRemoteAddress(),
                info.getSelector(),
                each.getDispatchedQueueSize(),
                each.getDequeueCounter()));
      }
      return consumers;
    }

    /** Reads what the busiest consumer has in its prefetch. Reading the cursor would move it. */
    @Override
    public void sample(int most, Consumer<MessageView> oldest, Consumer<MessageView> newest) {
      Subscription busiest = null;
      for (Subscription each : subscriptions) {
        if (busiest == null || each.getDispatchedQueueSize() > busiest.getDispatchedQueueSize()) {
          busiest = each;
        }
      }
      if (!(busiest instanceof PrefetchSubscription)) {
        return;
      }
      Object[] dispatched;
      synchronized (BrokerInternals.dispatchLockOf((PrefetchSubscription) busiest)) {
        dispatched = BrokerInternals.inFlightOf((PrefetchSubscription) busiest).toArray();
      }
      MessageFields view = new MessageFields();
      for (int i = 0; i < dispatched.length; i++) {
        Message message = ((MessageReference) dispatched[i]).getMessage();
        if (message != null && (i < most || i >= dispatched.length - most)) {
          view.lookAt(message);
          (i < most ? oldest : newest).accept(view);
        }
      }
    }
  }

  private static final class OfQueue extends Backlog {
    private final String id;
    private final DestinationStatistics counts;

    OfQueue(String broker, Destination queue) {
      super(queue.getActiveMQDestination(), queue.getConsumers());
      id = broker + " " + queue.getActiveMQDestination();
      counts = queue.getDestinationStatistics();
    }

    @Override
    public String id() {
      return id;
    }

    @Override
    public boolean isDurableSubscription() {
      return false;
    }

    /** Consumers of a lower priority stand by too. */
    @Override
    public boolean isExclusive() {
      return subscriptions.stream().anyMatch(each -> each.getConsumerInfo().isExclusive())
          || subscriptions.stream()
                  .map(each -> each.getConsumerInfo().getPriority())
                  .distinct()
                  .count()
              > 1;
    }

    @Override
    public long waiting() {
      return Math.max(0, counts.getMessages().getCount() - counts.getInflight().getCount());
    }

    @Override
    public long acknowledged() {
      return counts.getDequeues().getCount() - counts.getExpired().getCount();
    }
  }

  private static final class OfSubscription extends Backlog {
    private final Subscription subscription;

    OfSubscription(Subscription subscription, ActiveMQDestination topic) {
      super(
          subscription.getActiveMQDestination().isComposite()
              ? topic
              : subscription.getActiveMQDestination(),
          Collections.singletonList(subscription));
      this.subscription = subscription;
    }

    @Override
    public String id() {
      return subscription instanceof DurableTopicSubscription
          ? ((DurableTopicSubscription) subscription).getSubscriptionKey().toString()
          : subscription.getConsumerInfo().getConsumerId().toString();
    }

    @Override
    public boolean isDurableSubscription() {
      return subscription instanceof DurableTopicSubscription;
    }

    @Override
    public boolean isExclusive() {
      return false;
    }

    @Override
    public long waiting() {
      return subscription.getPendingQueueSize();
    }

    @Override
    public long acknowledged() {
      return subscription.getDequeueCounter();
    }
  }
}
