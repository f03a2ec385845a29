package sluice.testbed.host;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.TransportConnector;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DestinationFilter;
import org.apache.activemq.broker.region.DestinationInterceptor;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.policy.IndividualDeadLetterStrategy;
import org.apache.activemq.broker.region.virtual.CompositeQueue;
import org.apache.activemq.broker.region.virtual.VirtualDestination;
import org.apache.activemq.broker.region.virtual.VirtualDestinationInterceptor;
import org.apache.activemq.broker.region.virtual.VirtualTopic;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.SubscriptionInfo;
import org.apache.activemq.network.NetworkConnector;
import org.apache.activemq.store.MessageRecoveryListener;
import org.apache.activemq.store.TopicMessageStore;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;
import org.apache.activemq.store.kahadb.KahaDBStore;
import org.apache.activemq.store.kahadb.MessageDatabase;
import org.apache.activemq.store.kahadb.disk.index.BTreeIndex;

/**
 * Classic's settings for networks, dead letters and composite queues, and what an operator does at
 * its console.
 */
final class ClassicOperations extends ClassicStores {
  @Override
  public void configure(BrokerService broker, Map<String, String> settings) throws Exception {
    if (settings.containsKey("store-kind")) {
      super.configure(broker, settings);
    }
    for (TransportConnector connector : broker.getTransportConnectors()) {
      connector.setAuditNetworkProducers(settings.containsKey("audits"));
    }
    for (NetworkConnector bridge : broker.getNetworkConnectors()) {
      bridge.setCheckDuplicateMessagesOnDuplex(settings.containsKey("checks-duplex"));
      bridge.setDecreaseNetworkConsumerPriority(false); // The default differs between releases.
      bridge.setConduitSubscriptions(!settings.containsKey("no-conduit"));
    }
    IndividualDeadLetterStrategy deadLetters = new IndividualDeadLetterStrategy();
    deadLetters.setQueuePrefix(settings.getOrDefault("dead-letter-prefix", "DLQ."));
    deadLetters.setQueueSuffix(settings.get("dead-letter-suffix"));
    broker.getDestinationPolicy().getDefaultEntry().setDeadLetterStrategy(deadLetters);

    CompositeQueue both = new CompositeQueue();
    both.setName("both");
    both.setForwardTo(Arrays.asList(new ActiveMQQueue("left"), new ActiveMQQueue("right")));
    VirtualDestinationInterceptor virtual = new VirtualDestinationInterceptor();
    virtual.setVirtualDestinations(new VirtualDestination[] {new VirtualTopic(), both});
    broker.setDestinationInterceptors(new DestinationInterceptor[] {virtual});
  }

  /**
   * {@code move QUEUE QUEUE}; {@code consumers queue://NAME}; {@code last-ack TOPIC}, which is the
   * lowest position in KahaDB's index at which a durable subscriber would resume. {@code
   * read-with-gap TOPIC} reads its subscription's backlog from the store twice, with no memory for
   * a moment during the first, and counts the messages.
   */
  @Override
  public long command(BrokerService broker, String[] words) throws Exception {
    switch (words[0]) {
      case "move":
        return ((Queue) unwrapped(broker, new ActiveMQQueue(words[1])))
            .moveMatchingMessagesTo(
                broker.getAdminConnectionContext(), "", new ActiveMQQueue(words[2]));
      case "read-with-gap":
        return readWithGap(
            (TopicMessageStore) unwrapped(broker, new ActiveMQTopic(words[1])).getMessageStore());
      case "consumers":
        return unwrapped(
                broker,
                ActiveMQDestination.createDestination(words[1], ActiveMQDestination.QUEUE_TYPE))
            .getConsumers()
            .size();
      default:
        return lastAck(
            ((KahaDBPersistenceAdapter) broker.getPersistenceAdapter()).getStore(), words[1]);
    }
  }

  private static Destination unwrapped(BrokerService broker, ActiveMQDestination name)
      throws Exception {
    Destination destination = broker.getDestination(name);
    while (destination instanceof DestinationFilter) {
      destination = ((DestinationFilter) destination).getNext();
    }
    return destination;
  }

  private static long readWithGap(TopicMessageStore store) throws Exception {
    Set<MessageId> read = new HashSet<>();
    MessageRecoveryListener cursor =
        new MessageRecoveryListener() {
          private int questions;

          @Override
          public boolean hasSpace() {
            return ++questions != 3;
          }

          @Override
          public boolean recoverMessage(Message message) {
            return read.add(message.getMessageId());
          }

          @Override
          public boolean recoverMessageReference(MessageId id) {
            return read.add(id);
          }

          @Override
          public boolean isDuplicate(MessageId id) {
            return false;
          }
        };
    SubscriptionInfo only = store.getAllSubscriptions()[0];
    for (int reads = 0; reads < 2; reads++) {
      store.recoverNextMessages(only.getClientId(), only.getSubscriptionName(), 100, cursor);
    }
    return read.size();
  }

  private static long lastAck(KahaDBStore store, String topic) throws Exception {
    Map<?, ?> destinations = (Map<?, ?>) field(MessageDatabase.class, "storedDestinations", store);
    Object stored = requireNonNull(destinations.get("1:" + topic));
    BTreeIndex<?, ?> acks = (BTreeIndex<?, ?>) field(stored.getClass(), "subscriptionAcks", stored);
    Object ack = acks.getFirst(store.getPageFile().tx()).getValue();
    return (Long) field(ack.getClass(), "lastAckedSequence", ack);
  }

  private static Object field(Class<?> type, String name, Object owner) throws Exception {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }
}
