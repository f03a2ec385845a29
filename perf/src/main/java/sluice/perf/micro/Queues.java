package sluice.perf.micro;

import java.util.Comparator;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Group;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Control;
import sluice.enforcement.queue.BinnedQueue;

/**
 * Passes items of ten importances through a queue. PriorityBlockingQueue is spared the numbering
 * that it would need to keep their order within one.
 */
public class Queues {
  private static final int LEVELS = 10;
  private static final int MOST_QUEUED = 1024;
  private static final int TOLD_EVERY = 64;

  /** One thread offers an item and polls one. */
  @Benchmark
  @Group("alone")
  public @Nullable Integer offerAndPoll(Shared shared, Own own) {
    shared.offer.accept((int) (own.done++ % LEVELS));
    return shared.poll.get();
  }

  @Benchmark
  @Group("contended")
  public void offer(Shared shared, Own own, Control control) {
    while (own.done - own.seenPolled >= MOST_QUEUED && !control.stopMeasurement) {
      own.seenPolled = shared.polled;
    }
    if (own.done - own.seenPolled < MOST_QUEUED) {
      shared.offer.accept((int) (own.done++ % LEVELS));
    }
  }

  @Benchmark
  @Group("contended")
  public @Nullable Integer poll(Shared shared, Own own, Control control) {
    Integer item = shared.poll.get();
    while (item == null && !control.stopMeasurement) {
      Thread.onSpinWait();
      item = shared.poll.get();
    }
    if (item != null && ++own.done % TOLD_EVERY == 0) {
      shared.polled = own.done;
    }
    return item;
  }

  @State(Scope.Group)
  @SuppressWarnings("NullAway.Init") // JMH sets the parameter and calls the setup.
  public static class Shared {
    @Param({"sluice", "PriorityBlockingQueue"})
    public String queue;

    IntConsumer offer;
    Supplier<@Nullable Integer> poll;
    volatile long polled;

    @Setup
    public void create() {
      if (queue.equals("sluice")) {
        BinnedQueue<Integer> bins = new BinnedQueue<>();
        offer = importance -> bins.offer(importance, importance);
        poll = bins::poll;
      } else {
        PriorityBlockingQueue<Integer> heap =
            new PriorityBlockingQueue<>(MOST_QUEUED, Comparator.reverseOrder());
        offer = heap::offer;
        poll = heap::poll;
      }
    }
  }

  @State(Scope.Thread)
  public static class Own {
    long done;
    long seenPolled;
  }
}
