package sluice.enforcement.queue;

import java.util.ArrayList;
import java.util.List;
import org.jctools.queues.atomic.MpscUnboundedAtomicArrayQueue;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Importance;

/** A lock-free priority queue with one FIFO bin per importance. Any thread offers; one polls. */
public final class BinnedQueue<T> {
  private static final int CHUNK = 64;

  private final List<MpscUnboundedAtomicArrayQueue<T>> bins = new ArrayList<>();

  public BinnedQueue() {
    for (int i = 0; i < Importance.LEVELS; i++) {
      bins.add(new MpscUnboundedAtomicArrayQueue<>(CHUNK));
    }
  }

  public void offer(int importance, T item) {
    bins.get(importance).offer(item);
  }

  /**
   * The oldest item of the most important bin that has one.
   *
   * <p>An offer that is under way hides its bin rather than make this thread spin. So whoever
   * offers must signal the poller afterwards.
   */
  public @Nullable T poll() {
    for (int importance = Importance.HIGHEST; importance >= 0; importance--) {
      T item = bins.get(importance).relaxedPoll();
      if (item != null) {
        return item;
      }
    }
    return null;
  }
}
