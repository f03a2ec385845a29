package sluice.agent.qpid.adapter.dispatch;

import java.util.concurrent.atomic.AtomicIntegerArray;
import org.apache.qpid.server.queue.QueueEntry;

/**
 * Lets only one consumer at a time take a given message through its gate. The broker has no lock on
 * a queue: competing consumers all try for its first message, and one wins. Without a claim, the
 * others would have been charged for it too. Nobody waits for a claim.
 */
final class EntryClaims {
  static final int NONE = -1;

  /** Two messages seldom share a slot, and then one consumer only has to try again. */
  private static final AtomicIntegerArray SLOTS = new AtomicIntegerArray(4096);

  private EntryClaims() {}

  /** Returns the claim, or {@link #NONE} if another consumer has it. */
  static int tryClaim(QueueEntry entry) {
    int hash =
        System.identityHashCode(entry.getQueue()) + (int) entry.getMessage().getMessageNumber();
    int slot = hash & (SLOTS.length() - 1);
    return SLOTS.compareAndSet(slot, 0, 1) ? slot : NONE;
  }

  static void release(int claim) {
    if (claim != NONE) {
      SLOTS.set(claim, 0);
    }
  }
}
