package sluice.enforcement.race;

import static sluice.enforcement.race.Race.check;

import org.junit.jupiter.api.Test;
import sluice.enforcement.queue.BinnedQueue;

/** A poll may miss an offer that is under way, so the queue is not linearizable by design. */
class BinnedQueueRaceTest {
  @Test
  void eachItemComesOnceAndInItsProducersOrder() {
    Race.explore(
        300,
        () -> {
          BinnedQueue<String> queue = new BinnedQueue<>();

          queue.offer(9, "!");
          String[] first = new String[2];
          Race.together(
              () -> {
                first[0] = queue.poll();
                first[1] = queue.poll();
              },
              () -> {
                queue.offer(8, "a");
                queue.offer(8, "b");
              },
              () -> queue.offer(8, "c"));
          String seen = first[0] + (first[1] == null ? "" : first[1]);
          for (String item; (item = queue.poll()) != null; ) {
            seen += item;
          }
          check(
              seen.equals("!abc") || seen.equals("!acb") || seen.equals("!cab"),
              seen + " is in order");
        });
  }
}
