package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.ServerSessionImpl;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.SideTable;

/**
 * Detects whether a subscription's queue was created for the consumer that is being added. Every
 * protocol subscribes in those two steps, on one session.
 */
public final class NewSubscriptions {
  private static final SideTable<ServerSession, Latest> BY_SESSION = new SideTable<>();

  private NewSubscriptions() {}

  /**
   * Notes a request for a queue that may be a subscription's. A CORE session without a client id is
   * skipped: that API also creates queues for their own sake, and JMS has a client id for every
   * durable subscription that is not shared.
   */
  public static void creating(ServerSessionImpl session, QueueConfiguration queue) {
    try {
      RemotingConnection connection = session.getRemotingConnection();
      if (connection != null
          && (!"CORE".equals(connection.getProtocolName())
              || ClientIdentities.clientIdOf(session) != null)) {
        creatingShared(session, queue);
      }
    } catch (Throwable fault) {
      LOG.fault("a subscriber cap", fault);
    }
  }

  public static void creatingShared(ServerSessionImpl session, QueueConfiguration queue) {
    try {
      BY_SESSION
          .put(session, null, new Latest())
          .set(queue, BrokerInternals.serverOf(session).getStorageManager().getCurrentID());
    } catch (Throwable fault) {
      LOG.fault("a subscriber cap", fault);
    }
  }

  /**
   * Whether the session has just created this subscription's queue. True at most once for a queue.
   */
  static boolean wasJustMade(Queue queue, ServerSession session) {
    Latest latest = BY_SESSION.get(session);
    return latest != null && latest.take(queue) && QueueTraits.isSubscription(queue);
  }

  /** A session's latest request for a queue. If that existed already, its id is a lower one. */
  private static final class Latest {
    private @Nullable QueueConfiguration request;
    private long lowestId;

    synchronized void set(QueueConfiguration queue, long nextId) {
      request = queue;
      lowestId = nextId;
    }

    synchronized boolean take(Queue queue) {
      QueueConfiguration made = request;
      request = null;
      return made != null && queue.getName().equals(made.getName()) && queue.getID() >= lowestId;
    }
  }
}
