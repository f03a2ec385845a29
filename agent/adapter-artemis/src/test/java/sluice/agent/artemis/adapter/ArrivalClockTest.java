package sluice.agent.artemis.adapter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Random;
import org.junit.jupiter.api.Test;

class ArrivalClockTest {
  @Test
  void agesAreTrueToAMillisecondOrOnePercent() {
    var random = new Random(6);
    var clock = new ArrivalClock(0);
    long[] arrived = new long[200_000];
    long now = 0;
    for (int id = 0; id < arrived.length; id++) {
      now +=
          random.nextInt(1000) == 0 ? random.nextLong(5_000_000_000L) : random.nextLong(2_000_000);
      arrived[id] = now;
      clock.note(100 + 3L * id, now);
    }

    for (int id = 0; id < arrived.length; id += 7) {
      long age = now - arrived[id];
      assertThat(clock.ageNanos(100 + 3L * id, now))
          .isCloseTo(age, within(Math.max(1_000_000, age / 100)));
    }
  }

  @Test
  void aMessageFromBeforeTheClockHasNoAge() {
    var clock = new ArrivalClock(0);
    assertThat(clock.ageNanos(5, 10)).isEqualTo(ArrivalClock.UNKNOWN);
    clock.note(50, 20);
    assertThat(clock.ageNanos(5, 30)).isEqualTo(ArrivalClock.UNKNOWN);
  }
}
