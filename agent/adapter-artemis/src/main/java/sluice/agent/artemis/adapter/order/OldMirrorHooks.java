package sluice.agent.artemis.adapter.order;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.lang.reflect.Constructor;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.utils.collections.NodeStore;
import org.apache.activemq.artemis.utils.collections.PriorityLinkedList;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.instrument.ForReleases;
import sluice.spi.order.SortKey;

/** The {@link MirrorHooks} of the releases that have no factory for an index. */
@ForReleases(since = "2.18", before = "2.30")
public final class OldMirrorHooks {
  private OldMirrorHooks() {}

  /** Gives each list an index of its own. The shared one also serves other queues. */
  @SuppressWarnings("unchecked") // A new index has the class of the shared one.
  public static void indexEachList(
      PriorityLinkedList<MessageReference> lists,
      NodeStore<MessageReference> shared,
      QueueImpl queue) {
    try {
      Constructor<?> index = shared.getClass().getConstructor(ActiveMQServer.class);
      for (int level = 0; level < SortKey.LEVELS; level++) {
        PriorityLists.at(queue, level)
            .setNodeStore(
                (NodeStore<MessageReference>) index.newInstance(BrokerInternals.serverOf(queue)));
      }
    } catch (Throwable fault) {
      LOG.fault("indexing a mirrored queue", fault);
      lists.setNodeStore(shared);
    }
  }
}
