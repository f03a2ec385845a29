package sluice.agent.artemis.adapter.body;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.body.SharedBodyHooks.TASK;

import java.util.function.BooleanSupplier;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.paging.impl.Page;
import org.apache.activemq.artemis.core.persistence.impl.journal.LargeBody;
import org.jspecify.annotations.Nullable;

/**
 * Logs a fault in one of the {@link SharedBodyHooks}, and limits its harm. A body file that may be
 * shared stays, since deleting it too early would lose the message. Any other is left to the
 * broker, so that a lasting fault does not fill the disk. The broker also decides where nothing is
 * known: after a second fault here, or after a fault while finding the {@link EarlierPages}.
 */
final class BodyFaults {
  private BodyFaults() {}

  /**
   * Returns whether the file must stay.
   *
   * @param page the page that lists the message and is being deleted, if any
   */
  static boolean keepIfShared(Throwable fault, Message message, @Nullable Page page) {
    return handle(fault, () -> mark(BodyUsers.bodyOf(message), page));
  }

  /** Returns whether the file must stay. */
  static boolean keepIfShared(Throwable fault, LargeBody body) {
    return handle(fault, () -> mark(body, null));
  }

  /**
   * For a message on its way to several addresses. Its pages will not be counted, so its file stays
   * if any address pages it.
   */
  static void keepOncePaged(Throwable fault, Message message) {
    handle(
        fault,
        () -> {
          LargeBody body = BodyUsers.bodyOf(message);
          if (body != null && body.getStorageManager() != null) {
            BodyUsers.on(body.getStorageManager()).routingUncounted(body);
          }
          return false;
        });
  }

  private static boolean mark(@Nullable LargeBody body, @Nullable Page page) {
    BodyUsers users = BodyUsers.of(body);
    return body != null && users != null && users.markMiscounted(body, page);
  }

  private static boolean handle(Throwable fault, BooleanSupplier keepsFile) {
    LOG.fault(TASK, fault);
    try {
      return keepsFile.getAsBoolean();
    } catch (Throwable second) {
      LOG.fault(TASK, second);
      return false;
    }
  }
}
