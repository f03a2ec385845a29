package sluice.enforcement.window;

import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Remembers the queues whose consumers acknowledge in batches, so that only the first of them has
 * to wait out the time that a long job may take. Its lock is innermost.
 */
public final class BatchingQueues {
  private static final int REMEMBERED = 4096;

  /** Hashes of names, since a name can be long. The latest is last. */
  private final Set<Integer> queues = new LinkedHashSet<>();

  synchronized boolean contains(String queue) {
    return queues.contains(queue.hashCode());
  }

  synchronized void note(String queue, boolean batches) {
    queues.remove(queue.hashCode());
    if (batches && queues.add(queue.hashCode()) && queues.size() > REMEMBERED) {
      queues.remove(queues.iterator().next());
    }
  }
}
