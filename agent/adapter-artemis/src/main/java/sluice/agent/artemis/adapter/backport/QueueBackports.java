package sluice.agent.artemis.adapter.backport;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandle;
import java.lang.reflect.Method;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.RequiredMembers;

/** Methods of queues. */
@ForReleases(since = "2.16", before = "2.21")
public final class QueueBackports {
  private static final Method ID = RequiredMembers.method(Queue.class, "getID");
  private static final Method COUNT_DELIVERY =
      RequiredMembers.method(QueueImpl.class, "incDelivering");
  private static final @Nullable MethodHandle CANCEL =
      RequiredMembers.handleOrNull(
          Queue.class, "cancel", MessageReference.class, long.class, boolean.class);

  private QueueBackports() {}

  /** It used to return a primitive. */
  public static Long getID(Queue queue) {
    return (Long) requireNonNull(RequiredMembers.call(ID, queue));
  }

  /** Puts the message at the head of its list, as a bridge does before 2.18. */
  public static void cancel(Queue queue, MessageReference reference, long time) throws Throwable {
    requireNonNull(CANCEL).invokeExact(queue, reference, time, false);
  }

  /** It used to be private. */
  public static void incDelivering(QueueImpl queue, MessageReference reference) {
    RequiredMembers.call(COUNT_DELIVERY, queue, reference);
  }
}
