package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.artemis.core.paging.impl.Page;
import org.apache.activemq.artemis.core.persistence.StorageManager;
import org.apache.activemq.artemis.core.persistence.impl.journal.LargeBody;
import org.apache.activemq.artemis.core.server.ActiveMQServer.SERVER_STATE;
import org.apache.activemq.artemis.core.server.impl.ActiveMQServerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;

/**
 * Knows who still needs the body files of the large messages that a broker found in its store when
 * it started. A user of a file is a page that lists the message, or the message in memory, which
 * came from the journal.
 *
 * <p>The store does not say which pages list a message. So they are read once in the background,
 * when the first such file is about to be deleted, and deletions wait for that. If reading fails,
 * the files stay, and the broker removes those that nobody needs at its next start.
 *
 * <p>Its lock is innermost.
 */
@ForReleases(since = "2.24")
final class RecoveredBodies {
  /** The name of the user that is no page. Those of pages begin with a number. */
  private static final String MEMORY = "memory";

  private enum Scan {
    NOT_BEGUN,
    RUNNING,
    DONE,
    FAILED
  }

  private final WeakReference<ActiveMQServerImpl> server;
  private final RecoveredPages pages;

  /** By message id: the names of pages, and {@link #MEMORY}. */
  private final Map<Long, Set<String>> users = new HashMap<>();

  /** The users that have finished while the scan runs. */
  private final Set<String> finished = new HashSet<>();

  /** The files whose deletion waits for the scan, by message id. */
  private final Map<Long, LargeBody> undecided = new HashMap<>();

  private Scan scan = Scan.NOT_BEGUN;

  RecoveredBodies(ActiveMQServerImpl server, RecoveredPages pages) {
    this.server = new WeakReference<>(server);
    this.pages = pages;
  }

  synchronized void loadedFromJournal(long messageId) {
    users.computeIfAbsent(messageId, id -> new HashSet<>()).add(MEMORY);
  }

  /** Notes that no queue has the message in memory any more. Returns whether its file must stay. */
  boolean releaseFromMemory(LargeBody body) {
    // As it starts, the broker also releases what its journal holds for no queue any more.
    ActiveMQServerImpl running = runningWith(body.getStorageManager());
    boolean isStarting = running != null && !running.isActive();
    synchronized (this) {
      Set<String> known = users.getOrDefault(body.getMessageID(), Collections.emptySet());
      return (isStarting || known.contains(MEMORY)) && release(MEMORY, body);
    }
  }

  /**
   * Notes that a page which lists the message is being deleted. Returns whether its file must stay.
   */
  synchronized boolean releaseFromPage(Page page, LargeBody body) {
    String name = pages.nameOf(page);
    boolean nothingIsShared = scan == Scan.NOT_BEGUN && users.isEmpty() && pages.areOfOneAddress();
    return name != null && !nothingIsShared && release(name, body);
  }

  private boolean release(String user, LargeBody body) {
    long id = body.getMessageID();
    users.computeIfPresent(id, (same, left) -> left.remove(user) && left.isEmpty() ? null : left);
    if (scan == Scan.NOT_BEGUN) {
      StorageManager storage = body.getStorageManager();
      AGENT.execute(() -> readPages(storage));
      scan = Scan.RUNNING;
    }
    if (scan == Scan.RUNNING) {
      finished.add(user);
      undecided.put(id, body);
    }
    return scan != Scan.DONE || users.containsKey(id);
  }

  private void readPages(StorageManager storage) {
    try {
      for (LargeBody unused : decide(pages.largeMessageIds(storage))) {
        if (runningWith(storage) != null) {
          unused.deleteFile();
        }
      }
    } catch (Throwable fault) {
      giveUp();
      if (runningWith(storage) != null) {
        LOG.fault(SharedBodyHooks.TASK, fault);
      }
    }
  }

  /** Takes in what each page lists, and returns the files that have waited and have no user. */
  private synchronized List<LargeBody> decide(Map<String, List<Long>> idsByPage) {
    idsByPage.keySet().removeAll(finished);
    idsByPage.forEach(
        (page, ids) ->
            ids.forEach(id -> users.computeIfAbsent(id, k -> new HashSet<>()).add(page)));
    undecided.keySet().removeAll(users.keySet());
    List<LargeBody> unused = new ArrayList<>(undecided.values());
    endScan(Scan.DONE);
    return unused;
  }

  private synchronized void giveUp() {
    if (scan == Scan.RUNNING) {
      endScan(Scan.FAILED);
    }
  }

  private void endScan(Scan result) {
    scan = result;
    finished.clear();
    undecided.clear();
  }

  /** The broker, if it is starting or running on that storage. Each start makes a new storage. */
  @SuppressWarnings("ReferenceEquality")
  private @Nullable ActiveMQServerImpl runningWith(StorageManager storage) {
    ActiveMQServerImpl broker = server.get();
    return broker != null
            && broker.getStorageManager() == storage
            && (broker.getState() == SERVER_STATE.STARTING
                || broker.getState() == SERVER_STATE.STARTED)
        ? broker
        : null;
  }
}
