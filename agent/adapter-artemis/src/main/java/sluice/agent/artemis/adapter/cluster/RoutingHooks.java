package sluice.agent.artemis.adapter.cluster;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.postoffice.Binding;
import org.apache.activemq.artemis.core.postoffice.impl.BindingsImpl;
import org.apache.activemq.artemis.core.server.cluster.impl.RemoteQueueBindingImpl;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import sluice.agent.instrument.ForReleases;

/**
 * Hooks on the cluster's choice of a broker for a message. A broker whose workers are busy looks as
 * if it had no consumer. A new message then goes to the local queue, and the broker's own
 * redistribution takes it from there when some other broker is ready.
 */
@ForReleases(since = "2.29")
public final class RoutingHooks {
  private RoutingHooks() {}

  /** Whether a message that is being sent may go to that queue of the cluster. */
  public static boolean acceptsNew(Binding binding, Message message, BindingsImpl all) {
    boolean accepts = binding.isHighAcceptPriority(message);
    try {
      if (accepts
          && RUNTIME.remoteWorkers().areKnown()
          && binding instanceof RemoteQueueBindingImpl) {
        QueueImpl local = ClusteredQueue.localQueueOf(binding, all);
        return local == null
            || ClusteredQueue.of(local)
                .tryRoute(local, (RemoteQueueBindingImpl) binding, message, all);
      }
    } catch (Throwable fault) {
      LOG.fault("routing in a cluster", fault);
    }
    return accepts;
  }

  /** Whether a waiting message may be redistributed to that queue of the cluster. */
  public static boolean acceptsWaiting(Binding binding, Message message, BindingsImpl all) {
    boolean accepts = binding.isHighAcceptPriority(message);
    try {
      if (accepts
          && (RUNTIME.remoteWorkers().areKnown() || ClusteredQueue.exist())
          && binding instanceof RemoteQueueBindingImpl) {
        QueueImpl local = ClusteredQueue.localQueueOf(binding, all);
        return local == null
            || ClusteredQueue.of(local)
                .tryRedistribute(local, (RemoteQueueBindingImpl) binding, message, all);
      }
    } catch (Throwable fault) {
      LOG.fault("routing in a cluster", fault);
    }
    return accepts;
  }
}
