package sluice.agent.classic.adapter.order;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import org.apache.activemq.store.MessageRecoveryListener;
import sluice.agent.classic.adapter.PackagePrefixes;
import sluice.agent.reflect.RequiredMembers;

/**
 * A hook that keeps the JDBC store from skipping a durable subscription's messages.
 *
 * <p>While memory is short, the store passes over each row that it reads, and does not stop. If
 * memory is freed meanwhile, it takes a later row and never returns to those before. A paced
 * subscriber's backlog is often read like that, so the first row without memory ends the read.
 */
public final class JdbcHooks {
  private static final String READ =
      PackagePrefixes.JDBC + "JDBCTopicMessageStore$LastRecoveredAwareListener";

  private JdbcHooks() {}

  /** Stands for the question whether there is memory for the next row. */
  public static boolean hasSpaceElseEnds(MessageRecoveryListener cursor, Object read) {
    if (cursor.hasSpace()) {
      return true;
    }
    try {
      RequiredMembers.write(
          RequiredMembers.field(read.getClass(), READ + "#recoveredCount"),
          read,
          RequiredMembers.read(read, READ + "#maxMessages"));
    } catch (Throwable fault) {
      LOG.fault("reading a subscription's backlog", fault);
    }
    return false;
  }
}
