package sluice.agent.artemis.adapter.order;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.server.ActiveMQMessageBundle;
import org.apache.activemq.artemis.core.server.LargeServerMessage;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.settings.impl.PageFullMessagePolicy;
import sluice.agent.instrument.ForReleases;

/** Applies an address's limits on its pages to the messages that bypass them. */
@ForReleases(since = "2.28")
final class PageLimits {
  private PageLimits() {}

  /**
   * Whether the address would be at {@code page-limit-messages} or {@code page-limit-bytes} if the
   * messages that bypassed the pages for this queue were in them.
   */
  static boolean wouldBeFull(PagingStore store, Queue queue) {
    SortedQueue sorted = store.getPageFullMessagePolicy() == null ? null : SortedQueue.find(queue);
    if (sorted == null || sorted.paged.overtakers.unpagedMessages() == 0) {
      return false;
    }
    Overtakers overtakers = sorted.paged.overtakers;
    Long messages = store.getPageLimitMessages();
    Long bytes = store.getPageLimitBytes();
    long paged = queue.getPageSubscription().getCounter().getValue();
    long pageBytes = store.getPageSizeBytes();
    return (messages != null && paged + overtakers.unpagedMessages() >= messages)
        || (bytes != null
            && store.getNumberOfPages() + overtakers.unpagedBytes() / pageBytes
                > bytes / pageBytes);
  }

  /**
   * Applies the address's {@code page-full-policy}, which is to fail or to drop. The store itself
   * is not marked as full, since only the deletion of a page would clear that mark.
   */
  static void refuse(PagingStore store, Message message) throws Exception {
    if (message.isLargeMessage()) {
      ((LargeServerMessage) message).deleteFile();
    }
    String address = store.getAddress().toString();
    if (store.getPageFullMessagePolicy() == PageFullMessagePolicy.FAIL) {
      throw ActiveMQMessageBundle.BUNDLE.addressIsFull(address);
    }
    LOG.once(
        "page limit " + address,
        "the address '"
            + address
            + "' is at its page limit, counting the messages that overtook, so its page-full-policy drops new ones");
  }
}
