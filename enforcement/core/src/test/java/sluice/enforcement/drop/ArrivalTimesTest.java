package sluice.enforcement.drop;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArrivalTimesTest {
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4})
  void anAgeIsNeverTooHighAndTheMemoryStaysSmall(long seed) {
    Random random = new Random(seed);
    ArrivalTimes arrivals = new ArrivalTimes();
    Map<Long, Long> arrived = new HashMap<>();
    List<Long> uncommitted = new ArrayList<>();
    long now = 0;
    for (long stamp = 0; stamp < 100_000; stamp++) {
      now += random.nextInt(random.nextInt(100) == 0 ? 50_000_000 : 400_000);
      uncommitted.add(stamp);
      while (uncommitted.size() > 3 || (!uncommitted.isEmpty() && random.nextInt(500) > 0)) {
        long next = uncommitted.remove(random.nextInt(uncommitted.size()));
        arrivals.note(next, now);
        arrived.put(next, now);
      }
    }

    long end = now;
    arrived.forEach(
        (stamp, nanos) ->
            assertThat(arrivals.nanosOf(stamp, end))
                .isBetween(nanos, nanos + 60_000_000 + (end - nanos) / 16));
    assertThat(arrivals.spans()).isLessThan(2000);
  }

  @Test
  void oneThatCommitsLateDoesNotMakeItsNeighboursYoungOrTakeTheirAge() {
    ArrivalTimes arrivals = new ArrivalTimes();
    arrivals.noteUnseenUpTo(10);
    arrivals.note(12, 1_000_000_000L);
    arrivals.note(5, 9_000_000_000L);

    assertThat(LongStream.of(4, 5, 6, 12).map(stamp -> arrivals.nanosOf(stamp, 9_500_000_000L)))
        .containsExactly(ArrivalTimes.UNSEEN, 9_000_000_000L, ArrivalTimes.UNSEEN, 1_000_000_000L);
  }
}
