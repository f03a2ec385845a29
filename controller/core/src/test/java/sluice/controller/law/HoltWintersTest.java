package sluice.controller.law;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Random;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HoltWintersTest {
  private final Random random = new Random(1);

  private HoltWinters fed(int season, int steps, IntToDoubleFunction series) {
    HoltWinters forecast = new HoltWinters(season);
    for (int step = 0; step < steps; step++) {
      forecast = forecast.after(series.applyAsDouble(step) + random.nextGaussian());
    }
    return forecast;
  }

  @Test
  void seesARiseComing() {
    assertThat(fed(1000, 60, step -> step).peakWithin(12)).isCloseTo(71, withinPercentage(8));
  }

  @Test
  void noiseIsNoRise() {
    assertThat(fed(50, 500, step -> 50).peakWithin(12)).isCloseTo(50, withinPercentage(10));
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 17_280})
  void seesTheDailyRushBeforeItBegins(int season) {
    IntToDoubleFunction day =
        step -> step % season >= season / 2 && step % season < season * 0.6 ? 90 : 30;
    assertThat(fed(season, season + season / 4, day).peakWithin(12)).isLessThan(40);
    assertThat(fed(season, season + season / 2 - 5, day).peakWithin(12))
        .isCloseTo(90, withinPercentage(10));
  }
}
