package sluice.agent.classic.adapter.drop;

import java.util.List;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.TopicSubscription;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.util.BrokerSupport;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.PackagePrefixes;
import sluice.agent.classic.adapter.order.QueuedMessage;
import sluice.agent.classic.adapter.order.SubscriptionDropScan;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropController;

/**
 * Removes the messages that drop scans select from one topic subscription, with the broker's own
 * bookkeeping.
 */
final class SubscriptionHandle extends BacklogHandle<AbstractSubscription> {
  @Override
  BrokerService brokerOf(AbstractSubscription subscription) {
    return BrokerInternals.brokerOf(subscription);
  }

  @Override
  List<Drop<QueuedMessage>> scan(AbstractSubscription subscription, DropController controller)
      throws Exception {
    return SubscriptionDropScan.selectDrops(subscription, controller);
  }

  @Override
  public boolean dispose(AbstractSubscription subscription, Drop<QueuedMessage> drop)
      throws Exception {
    BrokerService broker = brokerOf(subscription);
    ConnectionContext context = BrokerSupport.getConnectionContext(broker.getRegionBroker());
    MessageReference node = drop.message.node;
    Destination topic = (Destination) node.getRegionDestination();
    if (drop.expires && !DeadLetters.expire(node, broker, context, subscription)) {
      return false;
    }
    try {
      if (subscription instanceof DurableTopicSubscription) {
        topic.acknowledge(
            context, subscription, ackOf(topic, node, MessageAck.STANDARD_ACK_TYPE), node);
      } else if (!drop.expires) {
        RequiredMembers.increment(
            subscription, PackagePrefixes.REGION + "TopicSubscription#discarded");
      }
      topic.getDestinationStatistics().getDequeues().increment();
    } finally {
      node.decrementReferenceCount();
    }
    return true;
  }

  @Override
  public void putBack(AbstractSubscription subscription, List<Drop<QueuedMessage>> refused)
      throws Exception {
    DeadLetters.reportFull(refused.get(0).message.node);
    SubscriptionDropScan.putBack(subscription, refused);
    if (subscription instanceof TopicSubscription) {
      BrokerInternals.dispatchMatched((TopicSubscription) subscription);
    } else {
      ((DurableTopicSubscription) subscription).dispatchPending();
    }
  }
}
