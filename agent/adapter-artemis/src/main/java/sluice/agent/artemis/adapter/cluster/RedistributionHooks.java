package sluice.agent.artemis.adapter.cluster;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.CarriedAge;
import sluice.agent.artemis.adapter.MessageAges;

/**
 * Hooks that keep a message's age when the cluster redistributes it. That makes a copy with a new
 * id, which would otherwise count as a new message.
 */
public final class RedistributionHooks {
  private RedistributionHooks() {}

  /** The same hook fits both places where a release makes that copy. */
  public static Message copyWithAge(
      Message message, long id, Object router, Message same, Queue from, @Nullable Object context) {
    Message copy = message.copy(id);
    try {
      if (RUNTIME.features().usesAges() && from instanceof QueueImpl) {
        MessageAges ages =
            MessageAges.of(BrokerInternals.serverOf((QueueImpl) from).getStorageManager());
        CarriedAge.note(copy, ages.totalMillisOf(message));
      }
    } catch (Throwable fault) {
      LOG.fault("routing in a cluster", fault);
    }
    return copy;
  }
}
