package sluice.agent.artemis.adapter.order;

import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.utils.ArtemisCloseable;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.instrument.ForReleases;

/** Runs the writer with which newer releases put page writes off. */
@ForReleases(since = "2.31")
final class TimedPageWriter {
  private TimedPageWriter() {}

  /** Without the lock, the writer would put the work off while a backup synchronizes. */
  static void write(QueueImpl queue, @Nullable Object writer) {
    ArtemisCloseable lock = BrokerInternals.serverOf(queue).getStorageManager().closeableReadLock();
    try {
      if (writer instanceof Runnable) {
        ((Runnable) writer).run();
      }
    } finally {
      lock.close();
    }
  }
}
