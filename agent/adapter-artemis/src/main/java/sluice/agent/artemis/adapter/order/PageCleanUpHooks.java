package sluice.agent.artemis.adapter.order;

import static java.util.Objects.requireNonNull;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.paging.impl.Page;
import org.apache.activemq.artemis.core.persistence.OperationContext;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.RequiredMembers;

/**
 * Hooks against two faults of the broker's when an address loses its last queue while a page write
 * is pending. That takes only a subscriber who leaves a busy topic that pages, and a paced
 * subscriber's topic often pages.
 */
@ForReleases(since = "2.40")
public final class PageCleanUpHooks {
  private static final String TASK = "cleaning up pages";

  private PageCleanUpHooks() {}

  /**
   * Stands for taking away the first page; null ends the clean-up. The broker goes on until it
   * reaches an empty page. While a write is pending it replaces that with a new one, and the write
   * waits for the clean-up to end. So it would make pages until its heap is full.
   */
  public static @Nullable Page takeFirstUnlessAwaited(PagingStore store, Object cursors)
      throws Exception {
    try {
      Page last = store.getCurrentPage();
      if (last != null
          && last.getNumberOfMessages() == 0
          && last.getPageId() == store.getFirstPage()
          && Boolean.TRUE.equals(OptionalMembers.read(store, "hasPendingIO()"))) {
        return null;
      }
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
    return store.depage();
  }

  /**
   * Stands for deleting the address's pages. From 2.41 the broker abandons the pending writes, and
   * their senders' sessions would never be answered again.
   */
  public static void destroyAndEndWrites(PagingStore store, Object paging) throws Exception {
    store.destroy();
    try {
      Object writer = OptionalMembers.read(store, "timedWriter");
      if (writer != null) {
        // The end of a write may commit a transaction, so not under the caller's locks.
        store.getExecutor().execute(() -> endWrites(writer));
      }
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
  }

  /** Ends them as if they were written, since the address's messages are deleted either way. */
  private static void endWrites(Object writer) {
    try {
      List<Object> abandoned = new ArrayList<>();
      synchronized (writer) {
        List<?> pending = (List<?>) OptionalMembers.read(writer, "pageEvents");
        if (pending != null) {
          abandoned.addAll(pending);
          pending.clear();
        }
      }
      abandoned.forEach(write -> end(write, writer));
    } catch (Throwable fault) {
      LOG.fault(TASK, fault);
    }
  }

  private static void end(Object write, Object writer) {
    if (Boolean.TRUE.equals(OptionalMembers.read(write, "useFlowControl"))) {
      ((Semaphore) requireNonNull(OptionalMembers.read(writer, "writeCredits")))
          .release((Integer) requireNonNull(OptionalMembers.read(write, "credits")));
    }
    Object transaction = OptionalMembers.read(write, "tx");
    Method allowCommit =
        transaction == null
            ? null
            : RequiredMembers.methodOrNull(transaction.getClass(), "delayDone");
    if (transaction != null && allowCommit != null) {
      RequiredMembers.call(allowCommit, transaction);
    }
    OperationContext sender =
        (OperationContext) requireNonNull(OptionalMembers.read(write, "context"));
    if (Boolean.TRUE.equals(OptionalMembers.read(write, "replicated"))) {
      sender.replicationDone();
    }
    sender.done();
  }
}
