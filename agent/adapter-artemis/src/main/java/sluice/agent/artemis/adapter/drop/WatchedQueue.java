package sluice.agent.artemis.adapter.drop;

import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.util.regex.Pattern;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.AddressResolver;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.ClientIdentities;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.QueueTraits;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.artemis.adapter.order.QueuedMessage;
import sluice.agent.reflect.SideTable;
import sluice.spi.drop.DropController;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Connects one Artemis queue to the drop rules, by passing its arrivals and consumers to its {@link
 * DropController}. Its monitor is taken after the queue's.
 */
public final class WatchedQueue {
  private static final Pattern GENERATED_NAME = Pattern.compile(AddressResolver.UUID);
  private static final SideTable<Queue, WatchedQueue> ALL = new SideTable<>();

  /** Whether any queue was ever watched. Until then, no message pays for a look-up. */
  private static volatile boolean everNeeded;

  public final DropController dropController;
  private final AddressResolver addresses;
  private final MessageFields fields = new MessageFields();

  private WatchedQueue(QueueImpl queue) {
    dropController = RUNTIME.newDropController(queue, new ArtemisQueueHandle(queue));
    addresses = new AddressResolver(queue, BrokerInternals.serverOf(queue));
    if (QueueTraits.isSubscription(queue)) {
      dropController.setOwner(null);
    }
  }

  /**
   * Finds or creates the queue's instance. Null as long as no policy has needed one, and while the
   * queue is of a type that Sluice may not drop from.
   */
  public static @Nullable WatchedQueue of(Queue queue) {
    if (!isNeeded() || !QueueTraits.isOrdinary(queue)) {
      return null;
    }
    WatchedQueue known = ALL.get(queue);
    if (known != null || !RUNTIME.features().watchesQueues()) {
      return known;
    }
    everNeeded = true;
    WatchedQueue fresh = new WatchedQueue((QueueImpl) queue);
    Address own = fresh.addresses.current();
    WatchedQueue watched = ALL.put(queue, null, fresh);
    queue
        .getConsumers()
        .forEach(consumer -> watched.noteConsumer(queue, consumer, queue.getConsumerCount() > 1));
    watched.dropController.noteAddress(own);
    return watched;
  }

  static boolean isNeeded() {
    return everNeeded || RUNTIME.features().watchesQueues();
  }

  /**
   * Notes a consumer. Rules that match on a consumer apply only where no other client could take
   * the message.
   */
  void noteConsumer(Queue queue, Consumer consumer, boolean hasOtherConsumers) {
    Client client =
        consumer instanceof ServerConsumerImpl
                && !hasOtherConsumers
                && QueueTraits.isSubscription(queue)
            ? ClientIdentities.of(BrokerInternals.sessionOf((ServerConsumerImpl) consumer))
            : Client.UNKNOWN;
    dropController.setOwner(
        client != Client.UNKNOWN && belongsTo(client, queue) ? client : Client.UNKNOWN);
  }

  synchronized void arrived(Message message) {
    fields.lookAt(message, 0);
    try {
      dropController.arrived(
          addresses.of(message), fields, message.getMessageID(), WireSize.CORE.of(message));
    } finally {
      fields.lookAt(null, 0);
    }
  }

  synchronized void cameIntoView(MessageReference reference) {
    Message read = QueuedMessage.toRead(reference);
    Address address = addresses.of(read);
    fields.lookAt(read, reference.getDeliveryCount());
    try {
      dropController.cameIntoView(address, fields);
    } finally {
      fields.lookAt(null, 0);
    }
  }

  synchronized boolean limitsDelayOf(Message message) {
    return dropController.limitsDelay(addresses.of(message));
  }

  /**
   * Whether the subscription is this client's alone. The broker does not mark a subscription as
   * unshared, but each protocol names one in its own way.
   */
  private static boolean belongsTo(Client client, Queue queue) {
    String name = queue.getName().toString();
    return queue.getMaxConsumers() == 1
        || (queue.isTemporary() && GENERATED_NAME.matcher(name).matches())
        || QueueTraits.isNamedAfter(queue, client);
  }
}
