package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.QueueTraits.isSubscription;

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
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Seats;
import sluice.agent.runtime.SideTable;
import sluice.agent.runtime.Sluice;
import sluice.enforcement.cap.NoRoomException;
import sluice.policy.match.Address;

/**
 * Keeps the roll of subscribers, and refuses those over a cap as the broker does those over {@code
 * max-consumers}.
 */
public final class CapHooks {
  /** The names that clients and the broker give the queue of a subscription that is not durable. */
  private static final Pattern MADE_UP =
      Pattern.compile("(?s)nonDurable\\..*|.*" + Addresses.UUID + ".*");

  private static final SideTable<ActiveMQServer, Seats<Long>> SEATS = new SideTable<>(Seats::clear);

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
      boolean isNew = NewSubscriptions.wasJustMade(queue, Internals.sessionOf(consumer));
      try {
        seat(queue, consumer, isNew);
      } catch (NoRoomException refusal) {
        answer = new ActiveMQQueueMaxConsumerLimitReached(refusal.getMessage());
        answer.setStackTrace(new StackTraceElement[0]); // OpenWire would send it over a full link.

        // The client is refused all the same, and its next try goes to the other broker.
        Sluice.get().redirect(Internals.sessionOf(consumer), queue);
        if (isNew || isMadeUp(queue)) {
          removeIfUnused(queue, Internals.serverOf(consumer));
        }
      }
    } catch (Throwable fault) {
      Log.fault("a subscriber cap", fault);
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
      Seats<Long> seats = SEATS.get(Internals.serverOf(consumer));
      if (seats != null) {
        seats.leave(consumer.getSequentialID());
      }
    } catch (Throwable fault) {
      Log.fault("a subscriber cap", fault);
    }
  }

  private static void seat(Queue queue, ServerConsumerImpl consumer, boolean isNew)
      throws NoRoomException {
    ActiveMQServer server = Internals.serverOf(consumer);
    Seats<Long> known = SEATS.get(server);
    Seats<Long> seats = known != null ? known : SEATS.put(server, null, new Seats<>());
    long firstNewId =
        FIRST_NEW_ID.put(server.getPostOffice(), null, server.getStorageManager().getCurrentID());
    seats.fillOnce(() -> noteThoseFromBeforeAnAttach(server, seats));
    if (counts(consumer)) {
      boolean returns =
          isSubscription(queue)
              && !isNew
              && !queue.isTemporary()
              && queue.getConsumerCount() == 0
              && (queue.getID() < firstNewId || queue.getConsumerRemovedTimestamp() > 0);
      seats.admit(
          consumer.getSequentialID(),
          Clients.of(Internals.sessionOf(consumer)),
          addressesOf(consumer),
          returns);
    }
  }

  private static void noteThoseFromBeforeAnAttach(ActiveMQServer server, Seats<Long> seats) {
    for (ServerSession session : server.getSessions()) {
      for (ServerConsumer each : session.getServerConsumers()) {
        if (each instanceof ServerConsumerImpl && counts((ServerConsumerImpl) each)) {
          ServerConsumerImpl consumer = (ServerConsumerImpl) each;
          seats.found(
              consumer.getSequentialID(),
              Clients.of(session),
              addressesOf(consumer),
              () -> !consumer.isClosed());
        }
      }
    }
  }

  private static boolean isMadeUp(Queue queue) {
    return isSubscription(queue)
        && queue.isTemporary()
        && MADE_UP.matcher(queue.getName().toString()).matches();
  }

  /**
   * The queue that a refused client has just made for a topic would collect messages. It is removed
   * on another thread, since this one holds the lock on its binding.
   */
  private static void removeIfUnused(Queue queue, ActiveMQServer server) {
    Sluice.get()
        .sweeps
        .execute(
            () -> {
              try {
                if (queue.getConsumerRemovedTimestamp() <= 0
                    && server.locateQueue(queue.getName()) == queue) {
                  server.destroyQueue(queue.getName(), null, true);
                }
              } catch (ActiveMQException goneOrInUse) {
                // Its connection has ended, or another consumer has been admitted.
              } catch (Exception | LinkageError fault) {
                Log.fault("a refused subscriber's queue", fault);
              }
            });
  }

  private static boolean counts(ServerConsumerImpl consumer) {
    return !consumer.isBrowseOnly()
        && !consumer.getQueue().isInternalQueue()
        && !Peers.isBroker(Internals.sessionOf(consumer));
  }

  private static List<Address> addressesOf(ServerConsumerImpl consumer) {
    return Collections.singletonList(
        new Addresses(consumer.getQueue(), Internals.serverOf(consumer)).current());
  }
}
