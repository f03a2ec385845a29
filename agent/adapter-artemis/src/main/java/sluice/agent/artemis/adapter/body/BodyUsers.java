package sluice.agent.artemis.adapter.body;

import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.paging.impl.Page;
import org.apache.activemq.artemis.core.persistence.StorageManager;
import org.apache.activemq.artemis.core.persistence.impl.journal.LargeBody;
import org.apache.activemq.artemis.core.server.LargeServerMessage;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.SideTable;

/**
 * Knows who still needs each of one broker's body files. A user of a file is a page that lists its
 * message, or the message in memory.
 *
 * <p>The pages of a message that is routed now are counted as they are written. For the messages
 * from before a start or an attach, nothing says which pages list them. So the {@link EarlierPages}
 * are scanned once in the background, when the first such file is about to be deleted, and those
 * deletions wait for that. If the scan fails, those files stay.
 *
 * <p>Its lock is innermost.
 */
final class BodyUsers {
  private enum Scan {
    NOT_BEGUN,
    RUNNING,
    DONE,
    FAILED
  }

  /** Each start of a broker makes a new storage. */
  private static final SideTable<StorageManager, BodyUsers> BY_STORAGE = new SideTable<>();

  private final Map<Long, Users> byMessageId = new HashMap<>();
  private boolean hasMetBroker;

  /** Null if there were none. The broker's own counts are then right for the earlier messages. */
  private volatile @Nullable EarlierPages earlier;

  private Scan scan = Scan.NOT_BEGUN;
  private boolean hasLoadedSome;

  /** The names of the earlier pages whose deletion began before the scan ended. */
  private final Set<String> uncountedPages = new HashSet<>();

  /** The files whose deletion waits for the scan, by message id. */
  private final Map<Long, LargeBody> undecided = new HashMap<>();

  static BodyUsers on(StorageManager storage) {
    BodyUsers known = BY_STORAGE.get(storage);
    return known != null ? known : BY_STORAGE.put(storage, null, new BodyUsers());
  }

  static @Nullable BodyUsers of(Message message) {
    return of(bodyOf(message));
  }

  static @Nullable BodyUsers of(@Nullable LargeBody body) {
    StorageManager storage = body == null ? null : body.getStorageManager();
    return storage == null ? null : BY_STORAGE.get(storage);
  }

  /** Null unless it is a large message. */
  static @Nullable LargeBody bodyOf(Message message) {
    return message.isLargeMessage() ? ((LargeServerMessage) message).getLargeBody() : null;
  }

  /** True the first time. The caller then finds the earlier pages. */
  synchronized boolean meetsBroker() {
    boolean isFirst = !hasMetBroker;
    hasMetBroker = true;
    return isFirst;
  }

  void addEarlier(EarlierPages pages) {
    earlier = pages.isEmpty() ? null : pages;
  }

  synchronized void loadedFromJournal(Message message) {
    if (earlier != null) {
      hasLoadedSome = true;
      earlierUsersOf(message.getMessageID()).keepInMemory(message);
    }
  }

  synchronized void routing(Message message) {
    Users users = new Users(true);
    users.keepInMemory(message);
    byMessageId.put(message.getMessageID(), users);
  }

  synchronized void countPage(Message message, int change) {
    Users users = byMessageId.get(message.getMessageID());
    if (users != null && users.sawRouting) {
      users.pages += change;
    }
  }

  /** The message as it was routed, if that is still in use. One read from a page is another. */
  synchronized @Nullable Message asRouted(Message copy) {
    Users users = byMessageId.get(copy.getMessageID());
    return users != null && users.sawRouting ? users.inMemory() : null;
  }

  /** Counts out a page that is being deleted. Returns whether the file must stay. */
  synchronized boolean staysAfter(Page page, LargeBody body) {
    Users users = byMessageId.get(body.getMessageID());
    if (users != null && users.sawRouting) {
      users.pages--;
      return users.any();
    }
    EarlierPages pages = earlier;
    String name = pages == null ? null : pages.nameOf(page);
    if (pages == null || name == null) {
      return false;
    }
    if (scan == Scan.NOT_BEGUN && !hasLoadedSome && pages.shareOnlyWithJournal()) {
      return users != null && users.isMiscounted;
    }
    if (scan != Scan.DONE) {
      uncountedPages.add(name);
    } else if (users != null && !uncountedPages.contains(name)) {
      users.pages--;
    }
    return earlierFileStays(pages, body);
  }

  /**
   * Counts out the message in memory, which the broker takes for the only user. Returns whether the
   * file must stay.
   */
  boolean staysAfterMemory(LargeBody body) {
    EarlierPages pages = earlier;
    if (pages == null) {
      return false;
    }
    boolean mayBeListed = pages.mayListUnloaded(body);
    synchronized (this) {
      Users users = byMessageId.get(body.getMessageID());
      if (users != null) {
        users.releaseFromMemory(body);
      }
      return (users == null ? mayBeListed : !users.sawRouting) && earlierFileStays(pages, body);
    }
  }

  /** Counts out a paged message in memory. Returns whether that was the file's last user. */
  synchronized boolean endsInMemory(LargeBody body) {
    Users users = byMessageId.get(body.getMessageID());
    if (users == null) {
      return false;
    }
    users.releaseFromMemory(body);
    return !users.any() && (users.sawRouting || scan == Scan.DONE);
  }

  /** Notes a message that is going to several addresses, and whose users are not counted. */
  synchronized void routingUncounted(LargeBody body) {
    byMessageId.computeIfAbsent(body.getMessageID(), id -> new Users(true)).isMiscounted = true;
  }

  /**
   * Stops trusting the count of the file's users, if it may have several. Returns whether the file
   * must stay.
   *
   * @param page the page that lists the message and is being deleted, if any
   */
  synchronized boolean markMiscounted(LargeBody body, @Nullable Page page) {
    EarlierPages pages = earlier;
    boolean isEarlier =
        pages != null
            && (pages.mayListUnloaded(body) || (page != null && pages.nameOf(page) != null));
    Users users =
        isEarlier ? earlierUsersOf(body.getMessageID()) : byMessageId.get(body.getMessageID());
    if (users == null) {
      return false;
    }
    users.isMiscounted = true;
    // A message that was routed and paged nowhere has its memory as its only user.
    return !users.sawRouting || page != null || body.isPaged();
  }

  synchronized boolean isMiscounted(LargeBody body) {
    Users users = byMessageId.get(body.getMessageID());
    return users != null && users.isMiscounted;
  }

  synchronized void forget(LargeBody body) {
    byMessageId.remove(body.getMessageID());
  }

  private boolean earlierFileStays(EarlierPages pages, LargeBody body) {
    if (scan == Scan.NOT_BEGUN) {
      StorageManager storage = body.getStorageManager();
      AGENT.execute(() -> scan(pages, storage));
      scan = Scan.RUNNING;
    }
    if (scan == Scan.RUNNING) {
      undecided.put(body.getMessageID(), body);
    }
    return scan != Scan.DONE || isNeeded(body.getMessageID());
  }

  private void scan(EarlierPages pages, StorageManager storage) {
    try {
      for (LargeBody unused : decide(pages.largeMessageIds(storage), pages.unloadedInMemory())) {
        if (pages.brokerRunsOn(storage)) {
          unused.deleteFile();
        }
      }
    } catch (Throwable fault) {
      giveUp();
      if (pages.brokerRunsOn(storage)) {
        LOG.fault(SharedBodyHooks.TASK, fault);
      }
    }
  }

  /** Takes in what the scan found, and returns the files that have waited and have no user. */
  private synchronized List<LargeBody> decide(
      Map<String, List<Long>> idsByPage, List<Message> inMemory) {
    idsByPage.keySet().removeAll(uncountedPages);
    idsByPage.values().stream()
        .flatMap(List::stream)
        .map(this::earlierUsersOf)
        .filter(users -> !users.sawRouting)
        .forEach(users -> users.pages++);
    for (Message message : inMemory) {
      // The release of one that is still in use is yet to come, and needs this lock.
      if (message.getRefCount() > 0 || message.getUsage() > 0 || message.getDurableCount() > 0) {
        earlierUsersOf(message.getMessageID()).keepInMemory(message);
      }
    }
    undecided.keySet().removeIf(this::isNeeded);
    List<LargeBody> unused = new ArrayList<>(undecided.values());
    undecided.clear();
    scan = Scan.DONE;
    return unused;
  }

  private synchronized void giveUp() {
    if (scan == Scan.RUNNING) {
      undecided.clear();
      scan = Scan.FAILED;
    }
  }

  private Users earlierUsersOf(long messageId) {
    return byMessageId.computeIfAbsent(messageId, id -> new Users(false));
  }

  private boolean isNeeded(long messageId) {
    Users users = byMessageId.get(messageId);
    return users != null && users.any();
  }

  /** What uses one body file. */
  private static final class Users {
    /** Whether its pages were counted as they were written, and not by the scan. */
    final boolean sawRouting;

    int pages;

    /** After a fault, users may be missing from the count. The file is then always in use. */
    boolean isMiscounted;

    private @Nullable WeakReference<Message> inMemory;

    Users(boolean sawRouting) {
      this.sawRouting = sawRouting;
    }

    @Nullable Message inMemory() {
      return inMemory == null ? null : inMemory.get();
    }

    void keepInMemory(Message message) {
      inMemory = new WeakReference<>(message);
    }

    /** A copy that was read from a page has a body of its own for the same file. */
    void releaseFromMemory(LargeBody body) {
      Message message = inMemory();
      if (message != null && body.equals(bodyOf(message))) {
        inMemory = null;
      }
    }

    boolean any() {
      return pages > 0 || inMemory() != null || isMiscounted;
    }
  }
}
