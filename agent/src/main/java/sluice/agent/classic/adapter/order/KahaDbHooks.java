package sluice.agent.classic.adapter.order;

import java.io.IOException;
import java.lang.reflect.Field;
import org.apache.activemq.store.kahadb.disk.index.BTreeIndex;
import org.apache.activemq.store.kahadb.disk.page.Transaction;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Members;

/**
 * KahaDB resumes a durable subscription after its latest acknowledgement, and consults the exact
 * record only if something earlier is still open. So a message that overtook, and that another
 * subscriber still needs, would be sent again. Keeping the furthest acknowledgement instead makes
 * it consult the record.
 */
public final class KahaDbHooks {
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
      Field field = sequence;
      if (field == null) {
        field = Members.field(one.getClass(), "lastAckedSequence");
        sequence = field;
      }
      return field.getLong(one) > field.getLong(other);
    } catch (IllegalAccessException | RuntimeException | LinkageError fault) {
      Log.fault("a durable acknowledgement", fault);
      return false;
    }
  }
}
