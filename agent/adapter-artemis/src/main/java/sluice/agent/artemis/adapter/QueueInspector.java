package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.activemq.artemis.api.core.ICoreMessage;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.apache.activemq.artemis.utils.collections.LinkedListIterator;
import sluice.agent.reflect.SideTable;
import sluice.spi.inspect.BrokerInspector;
import sluice.spi.inspect.InspectedConsumer;
import sluice.spi.inspect.InspectedQueue;
import sluice.spi.message.Address;
import sluice.spi.message.MessageView;

/** Shows a diagnosis the queues of one Artemis broker. */
public final class QueueInspector implements BrokerInspector {
  /** Each step through a queue takes its lock, so the reading ends here. */
  private static final int DEEPEST = 50_000;

  private static final SideTable<ActiveMQServer, QueueInspector> ALL = new SideTable<>();

  private final WeakReference<ActiveMQServer> server;

  private QueueInspector(ActiveMQServer server) {
    this.server = new WeakReference<>(server);
  }

  /** Offers the broker for inspection. Several hooks call it, since an attach misses the start. */
  public static void offer(ActiveMQServer server) {
    if (ALL.get(server) == null) {
      RUNTIME.inspectWith(ALL.put(server, null, new QueueInspector(server)));
    }
  }

  @Override
  public void inspect(Consumer<InspectedQueue> reader) {
    ActiveMQServer broker = server.get();
    if (broker == null || !broker.isActive()) {
      return;
    }
    for (Queue queue : BrokerInternals.queuesOf(broker)) {
      if (!queue.isInternalQueue() && !queue.isNonDestructive() && queue.getMessageCount() > 0) {
        reader.accept(new OfQueue(queue, broker));
      }
    }
  }

  private static final class OfQueue implements InspectedQueue {
    private final Queue queue;
    private final ActiveMQServer broker;
    private final List<ServerConsumerImpl> consumers;

    OfQueue(Queue queue, ActiveMQServer broker) {
      this.queue = queue;
      this.broker = broker;
      consumers =
          queue.getConsumers().stream()
              .filter(ServerConsumerImpl.class::isInstance)
              .map(ServerConsumerImpl.class::cast)
              .filter(consumer -> !consumer.isBrowseOnly())
              .collect(Collectors.toList());
    }

    @Override
    public String id() {
      return System.identityHashCode(broker) + " " + queue.getName();
    }

    @Override
    public Address address() {
      return new AddressResolver(queue, broker).current();
    }

    @Override
    public boolean isDurableSubscription() {
      return queue.getRoutingType() == RoutingType.MULTICAST && queue.isDurable();
    }

    /** Consumers of a lower priority stand by too. */
    @Override
    public boolean isExclusive() {
      return queue.isExclusive()
          || consumers.stream().map(consumer -> consumer.getPriority()).distinct().count() > 1;
    }

    @Override
    public long waiting() {
      return Math.max(
          0, queue.getMessageCount() - queue.getDeliveringCount() - queue.getScheduledCount());
    }

    @Override
    public long acknowledged() {
      return queue.getMessagesAcknowledged();
    }

    @Override
    public List<InspectedConsumer> consumers() {
      List<InspectedConsumer> inspected = new ArrayList<>();
      for (ServerConsumerImpl consumer : consumers) {
        inspected.add(
            new InspectedConsumer(
                consumer.getSessionID() + " " + consumer.getID(),
                ClientIdentities.of(BrokerInternals.sessionOf(consumer)),
                consumer.getConnectionRemoteAddress(),
                consumer.getFilter() == null
                    ? null
                    : consumer.getFilter().getFilterString().toString(),
                consumer.getMessagesInTransit(),
                consumer.getMessagesAcknowledged()));
      }
      return inspected;
    }

    /** Reads what the busiest consumer has in its buffer, and then the queue's own list. */
    @Override
    public void sample(int most, Consumer<MessageView> oldest, Consumer<MessageView> newest) {
      List<MessageReference> first = new ArrayList<>();
      Deque<MessageReference> last = new ArrayDeque<>();
      Consumer<MessageReference> keep =
          reference -> {
            if (first.size() < most) {
              first.add(reference);
            } else if (last.add(reference) && last.size() > most) {
              last.remove();
            }
          };
      consumers.stream()
          .max((one, other) -> one.getMessagesInTransit() - other.getMessagesInTransit())
          .ifPresent(busiest -> busiest.getDeliveringMessages().forEach(keep));
      try (LinkedListIterator<MessageReference> waiting = queue.iterator()) {
        for (int i = 0; i < DEEPEST && waiting.hasNext(); i++) {
          keep.accept(waiting.next());
        }
      } catch (NoSuchElementException takenMeanwhile) {
        // The sample is smaller.
      }
      first.forEach(reference -> show(reference, oldest));
      last.forEach(reference -> show(reference, newest));
    }

    /** A paged message may have to be read again, and a large one's file may go at any time. */
    private static void show(MessageReference reference, Consumer<MessageView> reader) {
      if (!reference.isPaged() && !reference.getMessage().isLargeMessage()) {
        MessageFields view = new MessageFields();
        // Reading an AMQP message's properties charges them to its address. If it has been
        // acknowledged meanwhile, nothing takes that charge back. A copy has no address to charge.
        Message message = reference.getMessage();
        view.lookAt(
            message instanceof ICoreMessage ? message : message.copy(),
            reference.getDeliveryCount());
        reader.accept(view);
      }
    }
  }
}
