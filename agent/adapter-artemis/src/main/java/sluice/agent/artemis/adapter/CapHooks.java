package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.QueueTraits.isSubscription;
import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.ActiveMQQueueMaxConsumerLimitReached;
import org.apache.activemq.artemis.core.postoffice.PostOffice;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import sluice.agent.reflect.SideTable;
import sluice.spi.cap.CapExceededException;
import sluice.spi.cap.SubscriberSlots;
import sluice.spi.message.Address;

/**
 * Hooks that track subscribers and refuse those over a cap, the way the broker refuses those over
 * {@code max-consumers}.
 */
public final class CapHooks {
  /** The names that clients and the broker give the queue of a subscription that is not durable. */
  private static final Pattern GENERATED_NAME =
      Pattern.compile("(?s)nonDurable\\..*|.*" + AddressResolver.UUID + ".*");

  private static final SideTable<ActiveMQServer, SubscriberSlots<Long>> SLOTS =
      new SideTable<>(SubscriberSlots::clear);

  /**
   * A queue with a lower id was there before a server's first subscriber. Each start makes a new
   * post office.
   */
  private static final SideTable<PostOffice, Long> FIRST_NEW_ID = new SideTable<>();

  private CapHooks() {}

  public static void addIfAdmitted(Queue queue, Consumer same, ServerConsumerImpl consumer)
      throws Exception {
    Exception answer = null;
    try {
      boolean isNew = NewSubscriptions.wasJustMade(queue, BrokerInternals.sessionOf(consumer));
      try {
        takeSlot(queue, consumer, isNew);
      } catch (CapExceededException refusal) {
        answer = new ActiveMQQueueMaxConsumerLimitReached(refusal.getMessage());
        answer.setStackTrace(new StackTraceElement[0]); // OpenWire would send it over a full link.

        // The client is refused all the same, and its next try goes to the other broker.
        AGENT.redirect(BrokerInternals.sessionOf(consumer), queue);
        if (isNew || hasGeneratedName(queue)) {
          removeIfUnused(queue, BrokerInternals.serverOf(consumer));
        }
      }
    } catch (Throwable fault) {
      LOG.fault("a subscriber cap", fault);
    }
    if (answer != null) {
      throw answer;
    }
    try {
      queue.addConsumer(same);
    } catch (Throwable failure) {
      leaving(consumer);
      throw failure;
    }
  }

  public static void leaving(ServerConsumerImpl consumer) {
    try {
      SubscriberSlots<Long> slots = SLOTS.get(BrokerInternals.serverOf(consumer));
      if (slots != null) {
        slots.leave(consumer.getSequentialID());
      }
    } catch (Throwable fault) {
      LOG.fault("a subscriber cap", fault);
    }
  }

  private static void takeSlot(Queue queue, ServerConsumerImpl consumer, boolean isNew)
      throws CapExceededException {
    ActiveMQServer server = BrokerInternals.serverOf(consumer);
    SubscriberSlots<Long> known = SLOTS.get(server);
    SubscriberSlots<Long> slots =
        known != null ? known : SLOTS.put(server, null, RUNTIME.newSubscriberSlots());
    long firstNewId =
        FIRST_NEW_ID.put(server.getPostOffice(), null, server.getStorageManager().getCurrentID());
    slots.fillOnce(() -> noteThoseFromBeforeAnAttach(server, slots));
    if (counts(consumer)) {
      boolean returns =
          isSubscription(queue)
              && !isNew
              && !queue.isTemporary()
              && queue.getConsumerCount() == 0
              && (queue.getID() < firstNewId || queue.getConsumerRemovedTimestamp() > 0);
      slots.admit(
          consumer.getSequentialID(),
          ClientIdentities.of(BrokerInternals.sessionOf(consumer)),
          addressesOf(consumer),
          returns);
    }
  }

  private static void noteThoseFromBeforeAnAttach(
      ActiveMQServer server, SubscriberSlots<Long> slots) {
    for (ServerSession session : server.getSessions()) {
      for (ServerConsumer each : session.getServerConsumers()) {
        if (each instanceof ServerConsumerImpl && counts((ServerConsumerImpl) each)) {
          ServerConsumerImpl consumer = (ServerConsumerImpl) each;
          slots.found(
              consumer.getSequentialID(),
              ClientIdentities.of(session),
              addressesOf(consumer),
              () -> !consumer.isClosed());
        }
      }
    }
  }

  private static boolean hasGeneratedName(Queue queue) {
    return isSubscription(queue)
        && queue.isTemporary()
        && GENERATED_NAME.matcher(queue.getName().toString()).matches();
  }

  /**
   * Deletes the queue that a refused client has just made for a topic, since it would collect
   * messages. That is done on another thread, since this one holds the lock on its binding.
   */
  private static void removeIfUnused(Queue queue, ActiveMQServer server) {
    AGENT.execute(
        () -> {
          try {
            if (queue.getConsumerRemovedTimestamp() <= 0
                && server.locateQueue(queue.getName()) == queue) {
              server.destroyQueue(queue.getName(), null, true);
            }
          } catch (ActiveMQException goneOrInUse) {
            // Its connection has ended, or another consumer has been admitted.
          } catch (Exception | LinkageError fault) {
            LOG.fault("a refused subscriber's queue", fault);
          }
        });
  }

  private static boolean counts(ServerConsumerImpl consumer) {
    return !consumer.isBrowseOnly()
        && !consumer.getQueue().isInternalQueue()
        && !PeerBrokers.isBroker(BrokerInternals.sessionOf(consumer));
  }

  private static List<Address> addressesOf(ServerConsumerImpl consumer) {
    return Collections.singletonList(
        new AddressResolver(consumer.getQueue(), BrokerInternals.serverOf(consumer)).current());
  }
}
