package sluice.controller.law;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Forty listeners on two cores, whose calls take 10 ms. */
class ConcurrencyLawTest {
  private static final int LISTENERS = 40;

  private final Random random = new Random(1);
  private ConcurrencyLaw law = new ConcurrencyLaw(2);

  /**
   * The median number of handlers. Takes the share of a call that needs a core, and the calls at
   * once that something else serves.
   */
  private int settle(double onCore, int servedElsewhere) {
    int[] chosen = new int[61];
    for (int period = 0; period < chosen.length; period++) {
      double working = Math.min(Math.min(law.handlers, servedElsewhere), 2 / onCore);
      law =
          law.after(
              LISTENERS, 100 * working * (1 + 0.03 * random.nextGaussian()), working * onCore / 2);
      chosen[period] = law.handlers;
    }
    Arrays.sort(chosen);
    return chosen[chosen.length / 2];
  }

  @Test
  void followsWhatTheCallsNeed() {
    assertThat(settle(1, LISTENERS)).isEqualTo(2);
    assertThat(settle(0.01, LISTENERS)).isEqualTo(LISTENERS);
    assertThat(settle(0.2, LISTENERS)).isBetween(8, 14);
    assertThat(settle(1, LISTENERS)).isEqualTo(2);
  }

  @Test
  void stopsWhereMoreGetNoMoreDone() {
    assertThat(settle(0.01, 8)).isEqualTo(8);
  }
}
