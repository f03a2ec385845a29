package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.paging.PagingManager;
import org.apache.activemq.artemis.core.paging.impl.Page;
import org.apache.activemq.artemis.core.persistence.StorageManager;
import org.apache.activemq.artemis.core.persistence.impl.journal.LargeBody;
import org.apache.activemq.artemis.core.postoffice.impl.PostOfficeImpl;
import org.apache.activemq.artemis.core.server.LargeServerMessage;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.ActiveMQServerImpl;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.SideTable;

/**
 * Hooks that do for the large messages from before a restart or failover what {@link
 * SharedBodyHooks} does for those that are routed now.
 */
@ForReleases(since = "2.24")
public final class RecoveredBodyHooks {
  /** Only for brokers that have started with pages. Without any, the broker counts rightly. */
  private static final SideTable<StorageManager, RecoveredBodies> RECOVERED = new SideTable<>();

  private RecoveredBodyHooks() {}

  /** The broker finds its page files, before it reads its journal. */
  public static void reloadStores(PagingManager paging, ActiveMQServerImpl server)
      throws Exception {
    paging.reloadStores();
    try {
      RecoveredPages pages = new RecoveredPages(paging);
      if (!pages.isEmpty()) {
        RECOVERED.put(server.getStorageManager(), null, new RecoveredBodies(server, pages));
      }
    } catch (Throwable fault) {
      LOG.fault(SharedBodyHooks.TASK, fault);
    }
  }

  /** The broker puts a message from its journal back into a queue. */
  public static void reloading(
      PostOfficeImpl postOffice, Message message, Queue queue, @Nullable Transaction transaction) {
    try {
      RecoveredBodies bodies =
          message.isLargeMessage() ? beside(((LargeServerMessage) message).getLargeBody()) : null;
      if (bodies != null) {
        bodies.loadedFromJournal(message.getMessageID());
      }
    } catch (Throwable fault) {
      LOG.fault(SharedBodyHooks.TASK, fault);
    }
  }

  /** No queue has the message in memory any more, so the broker is about to delete its file. */
  public static void released(LargeBody body) {
    try {
      RecoveredBodies bodies = body.isPaged() ? null : beside(body);
      if (bodies != null && bodies.releaseFromMemory(body)) {
        body.setPaged(); // The broker then leaves the file to the pages.
      }
    } catch (Throwable fault) {
      LOG.fault(SharedBodyHooks.TASK, fault);
    }
  }

  /** Notes that a page which lists the message is being deleted. True if the file must stay. */
  static boolean releaseFromPage(LargeBody body, Page page) {
    RecoveredBodies bodies = beside(body);
    return bodies != null && bodies.releaseFromPage(page, body);
  }

  private static @Nullable RecoveredBodies beside(@Nullable LargeBody body) {
    StorageManager storage = body == null ? null : body.getStorageManager();
    return storage == null ? null : RECOVERED.get(storage);
  }
}
