package sluice.agent.classic.adapter.order;

import java.io.IOException;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.Topic;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.apache.activemq.broker.region.cursors.StoreDurableSubscriberCursor;
import org.apache.activemq.broker.region.cursors.StoreQueueCursor;
import org.apache.activemq.broker.region.cursors.VMPendingMessageCursor;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageId;
import sluice.agent.classic.ClassicProvider;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.Whereabouts;
import sluice.agent.runtime.Log;
import sluice.enforcement.Sorter;
import sluice.enforcement.order.Kind;
import sluice.policy.text.Printable;

/** What one queue or subscription is like, as far as sorting it goes. */
final class Line {
  private static final Kind EMPTY_REPLY = new Kind(0, null, null, false, 0);

  final Sorter sorter;
  final boolean isQueue;

  /** Whether its cursor reads persistent messages from the store. */
  final boolean readsStore;

  /** Whether its cursor moves other messages to disk when memory is short. */
  final boolean spools;

  /** Whether the store shows a message to the cursor only after the cursor was told of it. */
  final boolean storeWaitsForCursor;

  /** False for a durable subscription to several topics, whose cursor takes from each in turn. */
  final boolean hasOneBacklog;

  private final boolean storeRepeats;
  private final boolean knowsAllSubscribers;
  private volatile Whereabouts last;

  Line(Sorter sorter, ActiveMQDestination name, BrokerService broker, PendingMessageCursor cursor)
      throws IOException {
    this.sorter = sorter;
    isQueue = name.isQueue();
    readsStore =
        cursor instanceof StoreQueueCursor || cursor instanceof StoreDurableSubscriberCursor;
    spools = broker.isPersistent() && !(cursor instanceof VMPendingMessageCursor);
    storeWaitsForCursor = isQueue && isKahaDb(broker);
    hasOneBacklog = isQueue || !readsStore || !(name.isPattern() || name.isComposite());
    storeRepeats =
        isKahaDb(broker)
            && !new ClassicProvider()
                .describe(BrokerService.class.getClassLoader())
                .matches(".* (6\\.([2-9]|\\d\\d)|[7-9]|\\d\\d)\\..*");
    knowsAllSubscribers = broker.isKeepDurableSubsActive();
    last = new Whereabouts(name);
  }

  static boolean isKahaDb(BrokerService broker) throws IOException {
    return broker.getPersistenceAdapter().getClass().getName().contains(".kahadb.");
  }

  Kind kindOf(MessageReference node) {
    if (node == QueueMessageReference.NULL_MESSAGE) {
      return EMPTY_REPLY;
    }
    try {
      if (mustStayInOrder(node)) {
        return new Kind(0, null, node.getGroupID(), false, 1);
      }
      Message message = node.getMessage();
      Whereabouts where =
          last.orThoseOf(
              message, ((Destination) node.getRegionDestination()).getActiveMQDestination());
      last = where;
      MessageFields fields = new MessageFields();
      fields.lookAt(message);
      return sorter.kindOf(where.address, fields, message.getGroupID());
    } catch (RuntimeException | Error fault) {
      Log.fault("sorting a message", fault);
      return new Kind(sorter.spread().usual, null, node.getGroupID(), false, 0);
    }
  }

  boolean mustStayInOrder(MessageReference node) {
    return !isQueue && isStored(node) && wouldBeRepeated((Topic) node.getRegionDestination());
  }

  /**
   * Before 6.2, KahaDB offers a subscriber again what it acknowledged out of order, for as long as
   * another subscriber keeps that in the store.
   */
  private boolean wouldBeRepeated(Topic topic) {
    if (!storeRepeats || (knowsAllSubscribers && topic.getDurableTopicSubs().size() <= 1)) {
      return false;
    }
    Log.once(
        "shared durable",
        "on this broker version, persistent messages stay in order for a topic with several durable subscribers (first seen on "
            + Printable.quoted(topic.getName())
            + ")");
    return true;
  }

  boolean isStored(MessageReference node) {
    return readsStore && node != QueueMessageReference.NULL_MESSAGE && node.isPersistent();
  }

  /** Tells a message from the others in the line, also after a stay on disk. */
  static long numberOf(MessageReference node) {
    MessageId id = node.getMessageId();
    return id.getBrokerSequenceId() * 31 + id.getProducerSequenceId();
  }
}
