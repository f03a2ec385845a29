package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.paging.impl.Page;
import org.apache.activemq.artemis.core.persistence.StorageManager;
import org.apache.activemq.artemis.core.persistence.impl.journal.LargeBody;
import org.apache.activemq.artemis.core.postoffice.impl.PostOfficeImpl;
import org.apache.activemq.artemis.core.server.LargeServerMessage;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.RoutingContext;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.SideTable;

/**
 * Hooks that keep a large message's body file until every address has finished with it.
 *
 * <p>A message that goes to several addresses, such as a topic and a cluster link or a wildcard,
 * has one file for its body. The broker deletes that file with the first page that lists the
 * message, and then sends zeros to whoever is further behind. Since Sluice makes consumers fall
 * behind on purpose, it counts the file's users and leaves the deletion to the last one.
 */
public final class SharedBodyHooks {
  static final String TASK = "keeping a large message";

  /** For each broker, the users of its shared bodies by message id. */
  private static final SideTable<StorageManager, Map<Long, Users>> SHARED = new SideTable<>();

  private SharedBodyHooks() {}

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
      Users users = message.isLargeMessage() ? usersOf(bodyOf(message)) : null;
      if (users != null) {
        users.addPages(change);
      }
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
  }

  /** Stands for the deletion of the file when a page that lists the message is deleted. */
  public static void deleteIfUnused(LargeServerMessage message, Page page) throws Exception {
    try {
      Users users = usersOf(message.getLargeBody());
      if (users != null
          ? users.addPages(-1)
          : RecoveredBodyHooks.releaseFromPage(message.getLargeBody(), page)) {
        // The broker lowers this count next, which must not cancel out a delivery in progress.
        message.toMessage().usageUp();
        return;
      }
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
    message.deleteFile();
  }

  /**
   * Stands for the release of the message when a page that lists it is deleted, before 2.24. There
   * the file goes with the last use of any one copy of the message, and a page that was read again
   * has its own copy. So this ends the use that the page has made of the message as it was routed.
   */
  public static int releaseIfUnused(Message listed, Page page) {
    Message released = listed;
    try {
      Users users = usersOf(bodyOf(listed));
      if (users != null) {
        released = users.toReleaseFor(listed);
      }
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
    return released == null ? listed.getUsage() : released.usageDown();
  }

  /**
   * Stands for the count that follows the acknowledgement of a paged large message, before 2.24. No
   * page has raised that count. On the message as it was routed, lowering it would cancel out a
   * queue that still has the message in memory.
   */
  public static void countDownUnlessShared(Queue queue, MessageReference paged, Object operation) {
    try {
      Message message = paged.getMessage();
      Users users = usersOf(bodyOf(message));
      if (users != null && users.wasRoutedAs(message)) {
        return;
      }
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
    queue.refDown(paged);
  }

  /**
   * No queue or delivery has the message in memory any more. The broker leaves the file of a paged
   * message to its page, so if the pages have gone already it is deleted here.
   */
  public static void released(LargeBody body) {
    try {
      Users users = usersOf(body);
      if (users != null && !users.release(body) && body.isPaged()) {
        body.deleteFile();
      }
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
  }

  /** The file is being deleted: after its last user, or because an address drops the message. */
  public static void forget(LargeBody body) {
    try {
      Map<Long, Users> shared = sharedBeside(body);
      if (shared != null) {
        shared.remove(body.getMessageID());
      }
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
  }

  /** False if the body is not in a file. */
  private static boolean track(Message message) {
    try {
      LargeBody body = bodyOf(message);
      if (body == null || body.getStorageManager() == null) {
        return false;
      }
      SHARED
          .put(body.getStorageManager(), null, new ConcurrentHashMap<>())
          .put(body.getMessageID(), new Users(message));
      message.usageUp();
      return true;
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
      return false;
    }
  }

  /** The broker itself looks after the file of a message that it has refused, or paged nowhere. */
  private static void endRouting(Message message, boolean routed) {
    try {
      LargeBody body = bodyOf(message);
      if (body != null && !(routed && body.isPaged())) {
        forget(body);
      }
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
    message.usageDown();
  }

  private static @Nullable LargeBody bodyOf(Message message) {
    return ((LargeServerMessage) message).getLargeBody();
  }

  private static @Nullable Users usersOf(@Nullable LargeBody body) {
    Map<Long, Users> shared = body == null ? null : sharedBeside(body);
    return body == null || shared == null ? null : shared.get(body.getMessageID());
  }

  private static @Nullable Map<Long, Users> sharedBeside(LargeBody body) {
    StorageManager storage = body.getStorageManager();
    return storage == null ? null : SHARED.get(storage);
  }

  /** What uses one body file. Each change returns whether any user is left. */
  private static final class Users {
    /**
     * The message as it was routed, until it is released. One that is read from a page is another.
     */
    private final WeakReference<Message> inMemory;

    private int pages;

    Users(Message routed) {
      inMemory = new WeakReference<>(routed);
    }

    synchronized boolean addPages(int change) {
      pages += change;
      return any();
    }

    synchronized boolean wasRoutedAs(Message message) {
      return inMemory.get() == message;
    }

    /** Counts a page out. Null if other pages are left and nothing else counts them. */
    synchronized @Nullable Message toReleaseFor(Message listed) {
      Message routed = inMemory.get();
      pages--;
      return routed != null ? routed : pages > 0 ? null : listed;
    }

    synchronized boolean release(LargeBody body) {
      Message routed = inMemory.get();
      if (routed != null && body.equals(bodyOf(routed))) {
        inMemory.clear();
      }
      return any();
    }

    private boolean any() {
      return pages > 0 || inMemory.get() != null;
    }
  }
}
