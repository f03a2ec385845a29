package sluice.agent.artemis.adapter.dispatch;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.lang.invoke.MethodHandle;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.RequiredMembers;

/**
 * A hook for a message that an OpenWire client reports as expired. Old releases leave it in the
 * consumer's list, where it would fill a place in the window for good.
 */
@ForReleases(since = "2.16", before = "2.18")
public final class ExpiryHooks {
  private static final MethodHandle EXPIRE =
      RequiredMembers.handle(Queue.class, "expire", MessageReference.class, ServerConsumer.class);

  private ExpiryHooks() {}

  public static void expire(
      Queue queue, MessageReference reference, ServerConsumer consumer, Object protocol)
      throws Throwable {
    try {
      if (GatedConsumers.find(consumer) != null) {
        consumer.removeReferenceByID(reference.getMessageID());
      }
    } catch (Throwable fault) {
      LOG.fault("a consumer's window", fault);
    }
    EXPIRE.invokeExact(queue, reference, consumer);
  }
}
