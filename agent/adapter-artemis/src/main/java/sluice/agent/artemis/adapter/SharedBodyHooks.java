package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.paging.impl.Page;
import org.apache.activemq.artemis.core.persistence.StorageManager;
import org.apache.activemq.artemis.core.persistence.impl.journal.LargeBody;
import org.apache.activemq.artemis.core.server.LargeServerMessage;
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
  /** For each broker, the shared bodies by message id. */
  private static final SideTable<StorageManager, Map<Long, Users>> SHARED = new SideTable<>();

  private SharedBodyHooks() {}

  /** Whether the message's body is in a file that several addresses will use. */
  public static boolean isShared(Message message, RoutingContext context) {
    return message.isLargeMessage() && context.getContexListing().size() > 1;
  }

  /** Counts a page that may be about to list the message. */
  public static void addPage(StorageManager storage, Message message) {
    try {
      SHARED
          .put(storage, null, new ConcurrentHashMap<>())
          .merge(message.getMessageID(), new Users(message, 1), (known, one) -> known.plusPages(1));
    } catch (Throwable fault) {
      LOG.fault("keeping a large message", fault);
    }
  }

  /** Takes back {@link #addPage} for a message that was not paged after all. */
  public static void cancelUnlessPaged(StorageManager storage, Message message, boolean paged) {
    try {
      // The broker also reports a message as paged when it has dropped it.
      LargeBody body = ((LargeServerMessage) message).getLargeBody();
      Map<Long, Users> shared = SHARED.get(storage);
      if (shared != null && !(paged && body != null && body.isPaged())) {
        shared.computeIfPresent(
            message.getMessageID(), (id, users) -> users.pages == 1 ? null : users.plusPages(-1));
      }
    } catch (Throwable fault) {
      LOG.fault("keeping a large message", fault);
    }
  }

  /** Stands for the deletion of the file when a page that lists the message is deleted. */
  public static void deleteIfUnused(LargeServerMessage message, Page page) throws Exception {
    if (!isUsedWithoutPage(message)) {
      message.deleteFile();
    }
  }

  private static boolean isUsedWithoutPage(LargeServerMessage message) {
    try {
      Map<Long, Users> shared = sharedIn(message.getStorageManager());
      if (shared == null
          || shared.computeIfPresent(
                  message.getMessageID(), (id, users) -> users.plusPages(-1).orNullIfNone())
              == null) {
        return false;
      }
      // The broker lowers this count next, which must not cancel out a delivery in progress.
      message.toMessage().usageUp();
      return true;
    } catch (Throwable fault) {
      LOG.fault("keeping a large message", fault);
      return false;
    }
  }

  /** No queue has the message in memory any more. If its pages are gone too, the file goes. */
  public static void released(LargeBody body) {
    try {
      Map<Long, Users> shared = sharedIn(body.getStorageManager());
      long id = body.getMessageID();
      if (shared != null
          && shared.containsKey(id)
          && shared.computeIfPresent(id, (same, users) -> users.orNullIfNone()) == null) {
        body.deleteFile(); // Harmless if a page's deletion has just done it too.
      }
    } catch (Throwable fault) {
      LOG.fault("keeping a large message", fault);
    }
  }

  private static @Nullable Map<Long, Users> sharedIn(@Nullable StorageManager storage) {
    return storage == null ? null : SHARED.get(storage);
  }

  /** What uses one body file. Immutable. */
  private static final class Users {
    /** The message as it was routed, which counts the queues that have it in memory. */
    private final WeakReference<Message> routed;

    final int pages;

    Users(Message routed, int pages) {
      this(new WeakReference<>(routed), pages);
    }

    private Users(WeakReference<Message> routed, int pages) {
      this.routed = routed;
      this.pages = pages;
    }

    Users plusPages(int more) {
      return new Users(routed, pages + more);
    }

    @Nullable Users orNullIfNone() {
      Message message = routed.get();
      return pages > 0 || (message != null && message.getRefCount() > 0) ? this : null;
    }
  }
}
