package sluice.agent.artemis.adapter.body;

import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.paging.PagingManager;
import org.apache.activemq.artemis.core.paging.impl.Page;
import org.apache.activemq.artemis.core.persistence.impl.journal.LargeBody;
import org.apache.activemq.artemis.core.postoffice.impl.PostOfficeImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.LargeServerMessage;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.RoutingContext;
import org.apache.activemq.artemis.core.server.impl.ActiveMQServerImpl;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.ReleaseTraits;

/** Hooks that tell {@link BodyUsers} who needs a body file, and ask it before one is deleted. */
public final class SharedBodyHooks {
  static final String TASK = "keeping a large message";

  private SharedBodyHooks() {}

  /** The broker finds its page files, before it reads its journal. */
  public static void reloadStores(PagingManager paging, ActiveMQServerImpl server)
      throws Exception {
    paging.reloadStores();
    try {
      BodyUsers users = BodyUsers.on(server.getStorageManager());
      if (users.meetsBroker()) {
        users.addEarlier(EarlierPages.atStart(server, paging));
      }
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
  }

  /** Catches up with a broker that Sluice was attached to, whose start it has not seen. */
  public static void brokerSeen(ActiveMQServer server) {
    BodyUsers users = BodyUsers.on(server.getStorageManager());
    if (users.meetsBroker() && !ReleaseTraits.HAS_PAGE_CACHES) {
      // The caller holds a queue's lock.
      AGENT.execute(
          () -> {
            try {
              users.addEarlier(EarlierPages.atAttach(server));
            } catch (Throwable fault) {
              LOG.fault(TASK, fault);
            }
          });
    }
  }

  /** The broker puts a message from its journal back into a queue. */
  public static void reloading(
      PostOfficeImpl postOffice, Message message, Queue queue, @Nullable Transaction transaction) {
    try {
      BodyUsers users = BodyUsers.of(message);
      if (users != null) {
        users.loadedFromJournal(message);
      }
    } catch (Throwable fault) {
      BodyFaults.keepIfShared(fault, message, null);
    }
  }

  /** Routes the message. Meanwhile a shared body counts as in use, however quick an address is. */
  public static void route(
      PostOfficeImpl postOffice,
      Message message,
      RoutingContext context,
      boolean direct,
      PostOfficeImpl self)
      throws Exception {
    if (!message.isLargeMessage() || context.getContexListing().size() < 2 || !track(message)) {
      postOffice.processRoute(message, context, direct);
      return;
    }
    boolean routed = false;
    try {
      postOffice.processRoute(message, context, direct);
      routed = true;
    } finally {
      endRouting(message, routed);
    }
  }

  /**
   * Counts a page that may be about to list the message, or with -1 takes that back. Counting
   * beforehand leaves no moment in which the page could be deleted uncounted.
   */
  public static void countPage(Message message, int change) {
    try {
      BodyUsers users = BodyUsers.of(message);
      if (users != null) {
        users.countPage(message, change);
      }
    } catch (Throwable fault) {
      BodyFaults.keepIfShared(fault, message, null);
    }
  }

  /** Stands for the deletion of the file when a page that lists the message is deleted. */
  public static void deleteIfUnused(LargeServerMessage message, Page page) throws Exception {
    boolean stays;
    try {
      BodyUsers users = BodyUsers.of(message.getLargeBody());
      stays = users != null && users.staysAfter(page, message.getLargeBody());
    } catch (Throwable fault) {
      stays = BodyFaults.keepIfShared(fault, message.toMessage(), page);
    }
    if (stays) {
      // The broker lowers this count next, which must not cancel out a delivery in progress.
      message.toMessage().usageUp();
    } else {
      message.deleteFile();
    }
  }

  /**
   * Stands for the release of the message when a page that lists it is deleted, before 2.24. There
   * the file goes with the last use of any one copy of the message, and a page that was read again
   * has its own copy. So this ends the use that the page has made of the message as it was routed.
   */
  public static int releaseIfUnused(Message listed, Page page) {
    Message released = listed;
    try {
      BodyUsers users = BodyUsers.of(listed);
      if (users != null) {
        Message routed = users.asRouted(listed);
        boolean stays = users.staysAfter(page, ((LargeServerMessage) listed).getLargeBody());
        released = routed != null ? routed : stays ? null : listed;
      }
    } catch (Throwable fault) {
      released = BodyFaults.keepIfShared(fault, listed, page) ? null : listed;
    }
    return released == null ? listed.getUsage() : released.usageDown();
  }

  /**
   * Stands for the count that follows the acknowledgement of a paged large message, before 2.24. No
   * page has raised that count. On the message as it was routed, lowering it would cancel out a
   * queue that still has the message in memory.
   */
  public static void countDownUnlessShared(Queue queue, MessageReference paged, Object operation) {
    Message message = paged.getMessage();
    try {
      BodyUsers users = BodyUsers.of(message);
      if (users != null && users.asRouted(message) == message) {
        return;
      }
    } catch (Throwable fault) {
      BodyFaults.keepIfShared(fault, message, null);
    }
    queue.refDown(paged);
  }

  /**
   * No queue or delivery has the message in memory any more. Returns true to keep the broker from
   * deleting its file. The broker leaves the file of a message that it knows to be paged to its
   * pages, so if those have gone already it is deleted here.
   */
  public static boolean keepsFileAtRelease(LargeBody body) {
    try {
      BodyUsers users = BodyUsers.of(body);
      if (users != null && !body.isPaged()) {
        return users.staysAfterMemory(body);
      }
      if (users != null && users.endsInMemory(body)) {
        body.deleteFile();
      }
      return false;
    } catch (Throwable fault) {
      return BodyFaults.keepIfShared(fault, body);
    }
  }

  /**
   * Before 2.24 a release deletes the file directly. Returns true to keep the broker from that. In
   * those releases {@code isPaged} is false for a copy that was read from a page file, so such a
   * copy is treated like one in memory.
   */
  public static boolean keepsFileAtDeletion(LargeBody body) {
    boolean stays = body.isPaged() ? isMiscounted(body) : keepsFileAtRelease(body);
    if (!stays) {
      forget(body);
    }
    return stays;
  }

  /** The file is being deleted: after its last user, or because an address drops the message. */
  public static void forget(LargeBody body) {
    try {
      BodyUsers users = BodyUsers.of(body);
      if (users != null) {
        users.forget(body);
      }
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
  }

  /** False if the body is not in a file. */
  private static boolean track(Message message) {
    try {
      LargeBody body = BodyUsers.bodyOf(message);
      if (body == null || body.getStorageManager() == null) {
        return false;
      }
      BodyUsers.on(body.getStorageManager()).routing(message);
      message.usageUp();
      return true;
    } catch (Throwable fault) {
      BodyFaults.keepOncePaged(fault, message);
      return false;
    }
  }

  private static boolean isMiscounted(LargeBody body) {
    try {
      BodyUsers users = BodyUsers.of(body);
      return users != null && users.isMiscounted(body);
    } catch (Throwable fault) {
      return BodyFaults.keepIfShared(fault, body);
    }
  }

  /** The broker itself looks after the file of a message that it has refused, or paged nowhere. */
  private static void endRouting(Message message, boolean routed) {
    try {
      LargeBody body = BodyUsers.bodyOf(message);
      if (body != null && !(routed && body.isPaged())) {
        forget(body);
      }
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
    message.usageDown();
  }
}
