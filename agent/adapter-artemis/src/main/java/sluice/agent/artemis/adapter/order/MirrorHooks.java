package sluice.agent.artemis.adapter.order;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.utils.collections.NodeStore;
import org.apache.activemq.artemis.utils.collections.NodeStoreFactory;
import org.apache.activemq.artemis.utils.collections.PriorityLinkedList;
import sluice.agent.instrument.ForReleases;
import sluice.spi.order.SortKey;

/**
 * A hook that makes it safe to sort a queue that is the target of a mirror. Such a queue finds
 * acknowledged messages through an index by id. Older versions share one index among a queue's ten
 * lists, and then unlink each message as if it were in the list of the default priority. That loses
 * messages once sorting has put some into other lists.
 */
@ForReleases(since = "2.30")
public final class MirrorHooks {

  private MirrorHooks() {}

  /** Gives each list an index of its own, as newer versions do. */
  public static void indexEachList(
      PriorityLinkedList<MessageReference> lists,
      NodeStore<MessageReference> shared,
      QueueImpl queue,
      NodeStoreFactory<MessageReference> factory) {
    try {
      for (int level = 0; level < SortKey.LEVELS; level++) {
        PriorityLists.at(queue, level).setNodeStore(level == 0 ? shared : factory.newNodeStore());
      }
    } catch (Throwable fault) {
      LOG.fault("indexing a mirrored queue", fault);
    }
  }
}
