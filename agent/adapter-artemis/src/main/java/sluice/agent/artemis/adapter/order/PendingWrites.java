package sluice.agent.artemis.adapter.order;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import sluice.agent.reflect.OptionalMembers;

/**
 * Waits for the page writes that were pending when a queue was sorted, since a scan of the pages
 * would miss those messages. Newer Artemis versions write them later, on the executor that also
 * delivers.
 */
final class PendingWrites {
  private final AtomicBoolean asked = new AtomicBoolean();
  private final CountDownLatch written = new CountDownLatch(1);

  /**
   * Returns whether they are written. If they are not written in time, the queue delivers again
   * once they are.
   */
  boolean await(QueueImpl queue, long millis) throws InterruptedException {
    if (asked.compareAndSet(false, true)) {
      flush(queue);
    }
    return written.await(millis, MILLISECONDS);
  }

  private void flush(QueueImpl queue) {
    PagingStore store = queue.getPagingStore();
    if (store == null || !Boolean.TRUE.equals(OptionalMembers.read(store, "hasPendingIO()"))) {
      written.countDown();
      return;
    }
    store
        .getExecutor()
        .execute(
            () -> {
              try {
                TimedPageWriter.write(queue, OptionalMembers.read(store, "timedWriter"));
              } finally {
                written.countDown();
                queue.deliverAsync();
              }
            });
  }
}
