package sluice.enforcement.race;

import static sluice.enforcement.race.Race.check;

import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Test;
import sluice.enforcement.queue.BinnedQueue;

/**
 * A poll may miss an offer that is under way, so the queue is not linearizable by design. What
 * holds is that each item comes once, after those of its bin whose offers had ended before its own
 * began, and by importance once the offers are over.
 */
class BinnedQueueRaceTest {
  private static final class Item {
    final int importance;
    final int began;
    volatile int ended = Integer.MAX_VALUE;
    boolean polled;

    Item(int importance, int began) {
      this.importance = importance;
      this.began = began;
    }
  }

  public static class Operations {
    private final BinnedQueue<Item> queue = new BinnedQueue<>();
    private final AtomicInteger ticks = new AtomicInteger();
    private final int[] latestBegun = new int[10];
    private int polled;
    private boolean inOrder = true;

    @Operation
    public void offer(@Param(gen = IntGen.class, conf = "8:9") int importance) {
      Item item = new Item(importance, ticks.incrementAndGet());
      queue.offer(importance, item);
      item.ended = ticks.incrementAndGet();
    }

    @Operation(nonParallelGroup = "poller")
    public void poll() {
      take();
    }

    @Validate
    public void drain() {
      int importance = 9;
      for (Item item; (item = take()) != null; importance = item.importance) {
        check(item.importance <= importance, "the more important come first");
      }
      check(inOrder, "each comes once, and in order");
      check(2 * polled == ticks.get(), "none is lost");
    }

    private Item take() {
      Item item = queue.poll();
      if (item != null) {
        inOrder &= !item.polled && item.ended > latestBegun[item.importance];
        latestBegun[item.importance] = Math.max(latestBegun[item.importance], item.began);
        item.polled = true;
        polled++;
      }
      return item;
    }
  }

  @Test
  void eachItemComesOnceAndInOrder() {
    new ModelCheckingOptions()
        .iterations(8)
        .invocationsPerIteration(60)
        .actorsBefore(0)
        .actorsPerThread(2)
        .actorsAfter(0)
        .check(Operations.class);
  }
}
