package sluice.agent.classic.adapter.order;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.io.IOException;
import java.lang.reflect.Field;
import org.apache.activemq.store.kahadb.disk.index.BTreeIndex;
import org.apache.activemq.store.kahadb.disk.page.Transaction;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.PackagePrefixes;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.PolicyFeatures;

/**
 * A hook that keeps KahaDB from sending a durable subscriber a message again that it acknowledged
 * out of order.
 *
 * <p>KahaDB resumes a durable subscription after its latest acknowledgement, and consults the exact
 * record only if something earlier is still open. So a message that overtook, and that another
 * subscriber still needs, would be sent again. Keeping the furthest acknowledgement instead makes
 * it consult the record. That serves the messages that a drop rule removes out of order, and a
 * store in which a message overtook before its topic had a second subscriber.
 */
public final class KahaDbHooks {
  /** Whether a durable subscription has been sorted. It may then be out of order for good. */
  static volatile boolean needed;

  private static volatile @Nullable Field sequence;

  private KahaDbHooks() {}

  public static @Nullable Object keepFurthest(
      BTreeIndex<Object, Object> lastAcks,
      Transaction tx,
      Object subscription,
      Object ack,
      Object store)
      throws IOException {
    Object before = lastAcks.put(tx, subscription, ack);
    if (before != null && isFurther(before, ack)) {
      lastAcks.put(tx, subscription, before);
    }
    return before;
  }

  private static boolean isFurther(Object one, Object other) {
    try {
      // The policy counts too, since the store replays its journal before anything is sorted.
      PolicyFeatures policy = RUNTIME.features();
      if (!needed && !policy.sorts() && !policy.drops()) {
        return false;
      }
      Field field = sequence;
      if (field == null) {
        field =
            RequiredMembers.field(
                one.getClass(),
                PackagePrefixes.KAHADB + "MessageDatabase$LastAck#lastAckedSequence");
        sequence = field;
      }
      return field.getLong(one) > field.getLong(other);
    } catch (IllegalAccessException | RuntimeException | LinkageError fault) {
      LOG.fault("a durable acknowledgement", fault);
      return false;
    }
  }
}
