package sluice.agent.artemis.adapter.backport;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Map;
import org.apache.activemq.artemis.core.server.ServerProducer;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.RequiredMembers;

/** Methods of consumers and sessions. */
@ForReleases(since = "2.16", before = "2.29")
public final class ConsumerBackports {
  private static final Field CLOSED = RequiredMembers.field(ServerConsumerImpl.class, "isClosed");
  private static final Field IN_TRANSIT =
      RequiredMembers.field(ServerConsumerImpl.class, "deliveringRefs");

  private ConsumerBackports() {}

  public static boolean isClosed(ServerConsumerImpl consumer) {
    return (Boolean) RequiredMembers.read(CLOSED, consumer);
  }

  public static int getMessagesInTransit(ServerConsumerImpl consumer) {
    return ((Collection<?>) RequiredMembers.read(IN_TRANSIT, consumer)).size();
  }

  public static long getMessagesAcknowledged(ServerConsumerImpl consumer) {
    Field count = RequiredMembers.fieldOrNull(ServerConsumerImpl.class, "acks");
    return count == null ? 0 : (Long) RequiredMembers.read(count, consumer);
  }

  /** It used to return a map by id. */
  @SuppressWarnings("unchecked")
  public static Collection<ServerProducer> getServerProducers(ServerSession session) {
    Method byId = RequiredMembers.method(ServerSession.class, "getServerProducers");
    return ((Map<?, ServerProducer>) requireNonNull(RequiredMembers.call(byId, session))).values();
  }
}
