package sluice.agent.classic.adapter.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class SequenceRangesTest {
  @Test
  void agreesWithAPlainSet() {
    Random random = new Random(1);
    SequenceRanges ranges = new SequenceRanges();
    TreeSet<Long> plain = new TreeSet<>();
    for (int step = 0; step < 20_000; step++) {
      long number = random.nextInt(60);
      switch (random.nextInt(8)) {
        case 0 -> {
          ranges.removeUpTo(number);
          plain.headSet(number, true).clear();
        }
        case 1, 2, 3 -> {
          ranges.remove(number, true);
          plain.remove(number);
        }
        default -> {
          ranges.add(number, true);
          plain.add(number);
        }
      }
      long probe = random.nextInt(60);
      assertThat(ranges.hasBelow(probe)).isEqualTo(plain.lower(probe) != null);
    }
  }

  @Test
  void withoutMemoryRemovingMakesNoFurtherRuns() {
    SequenceRanges ranges = new SequenceRanges();
    for (long number = 0; number < 1000; number += 2) {
      ranges.add(number, false);
    }
    for (long number = 0; number < 900; number += 2) {
      ranges.remove(number, false);
    }

    assertThat(ranges.runs()).isEqualTo(1);
    assertThat(ranges.hasBelow(901)).isTrue();
  }

  @Test
  void withoutMemoryTheGapsCountAsPresent() {
    SequenceRanges ranges = new SequenceRanges();
    ranges.add(1, false);
    ranges.add(5, false);
    ranges.removeUpTo(1);

    assertThat(ranges.runs()).isEqualTo(1);
    assertThat(ranges.hasBelow(3)).isTrue();
  }
}
