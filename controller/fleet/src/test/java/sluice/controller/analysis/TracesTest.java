package sluice.controller.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Seeded traces of delay against a limit of 200 ms. It prints the figures that the manual gives.
 */
class TracesTest {
  private static final double LIMIT = 200;
  private static final int TRACES = 1000;

  /** Noise that may linger from one sample to the next, with a spike in a hundred. */
  private static final class Noise {
    private final Random random;
    private final double deviation;
    private final double memory;
    private double value;

    Noise(Random random, double least, double most) {
      this.random = random;
      deviation = least + (most - least) * random.nextDouble();
      memory = random.nextBoolean() ? 0 : 0.5;
    }

    double on(double level) {
      value = memory * value + Math.sqrt(1 - memory * memory) * random.nextGaussian();
      return level * (1 + deviation * value) * (random.nextInt(100) == 0 ? 2 : 1);
    }
  }

  /**
   * Flat for a while, then a line, a parabola or an exponential that reaches the limit after 20 to
   * 100 samples.
   */
  private static final class Rise {
    final int start;
    final int crossing;
    private final double base;
    private final int shape;

    Rise(Random random) {
      start = 30 + random.nextInt(70);
      crossing = start + 20 + random.nextInt(81);
      base = LIMIT * (0.1 + 0.5 * random.nextDouble());
      shape = random.nextInt(3);
    }

    /** 0 until the start, and 1 at the crossing. */
    double progress(int sample) {
      double part = Math.max(0, (double) (sample - start) / (crossing - start));
      return shape == 0
          ? part
          : shape == 1 ? part * part : base * (Math.pow(LIMIT / base, part) - 1) / (LIMIT - base);
    }

    double delay(int sample) {
      return base + (LIMIT - base) * progress(sample);
    }
  }

  @Test
  void theAlarmComesFiveSamplesAheadAndNamesTheCause() {
    int timely = 0;
    int named = 0;
    List<Integer> leads = new ArrayList<>();
    for (int seed = 0; seed < TRACES; seed++) {
      Random random = new Random(new SplittableRandom(seed).nextLong());
      Rise rise = new Rise(random);
      DelayCause cause = List.of(DelayCause.values()).get(seed % 3);
      Noise noise = new Noise(random, 0.02, 0.08);
      Noise busy = new Noise(random, 0.05, 0.15);
      double charge = 0.7 + 0.3 * random.nextDouble();
      double drift = 0.001 * random.nextDouble();
      DelayForecast warning = new DelayForecast();
      DelayDiagnosis diagnosis = new DelayDiagnosis();
      int sample = 0;
      for (; !warning.isRaised() && sample < 2 * rise.crossing; sample++) {
        double delay = noise.on(rise.delay(sample));
        double progress = rise.progress(sample);
        warning.add(delay, LIMIT);
        diagnosis.add(
            delay,
            2
                + (cause == DelayCause.DISTANCE ? Math.floor(5 * progress) : 0)
                + (random.nextInt(20) == 0 ? 1 : 0),
            Math.min(1, busy.on(0.3 + (cause == DelayCause.OVERLOAD ? 0.65 * progress : 0))),
            busy.on(50_000),
            Math.rint(
                    100
                        * (charge
                            - drift * sample
                            - (cause == DelayCause.BATTERY ? 0.5 * progress : 0)))
                / 100);
      }
      int raisedAt = sample - 1;
      leads.add(rise.crossing - raisedAt);
      timely += raisedAt > rise.start && rise.crossing - raisedAt >= 5 ? 1 : 0;
      named += diagnosis.cause() == cause ? 1 : 0;
    }
    Collections.sort(leads);
    System.out.printf(
        "rising: %d timely and %d named right of %d; median lead %d%n",
        timely, named, TRACES, leads.get(TRACES / 2));

    assertThat(timely).isGreaterThanOrEqualTo(TRACES * 9 / 10);
    assertThat(named).isGreaterThanOrEqualTo(TRACES * 9 / 10);
  }

  @ParameterizedTest
  @CsvSource({"0.1, 0.7, 0.02, 0.12", "0.8, 0.92, 0.01, 0.04"})
  void flatTracesRaiseFewAlarms(
      double lowest, double highest, double leastNoise, double mostNoise) {
    int alarms = 0;
    for (int seed = 0; seed < TRACES; seed++) {
      Random random = new Random(new SplittableRandom(seed).nextLong());
      double level = LIMIT * (lowest + (highest - lowest) * random.nextDouble());
      Noise noise = new Noise(random, leastNoise, mostNoise);
      DelayForecast warning = new DelayForecast();
      for (int sample = 0; sample < 300 && !warning.isRaised(); sample++) {
        warning.add(noise.on(level), LIMIT);
      }
      alarms += warning.isRaised() ? 1 : 0;
    }
    System.out.printf(
        "flat at %s to %s of the limit: %d false alarms in %d%n", lowest, highest, alarms, TRACES);

    assertThat(alarms).isLessThan(TRACES / 20);
  }

  @Test
  void aDelayThatStaysOverTheLimitKeepsItsAlarmUntilItFalls() {
    DelayForecast warning = new DelayForecast();
    IntStream.range(0, 200).forEach(sample -> warning.add(300, LIMIT));
    assertThat(warning.isRaised()).isTrue();

    IntStream.range(0, 15).forEach(sample -> warning.add(50, LIMIT));
    assertThat(warning.isRaised()).isFalse();
  }

  /** One-sided at 1%, the critical r of 12 pairs is 0.658. */
  @Test
  void significanceIsStudents() {
    assertThat(DelayDiagnosis.isSignificant(0.66, 12)).isTrue();
    assertThat(DelayDiagnosis.isSignificant(0.65, 12)).isFalse();
    assertThat(DelayDiagnosis.isSignificant(0.751, 9)).isTrue();
    assertThat(DelayDiagnosis.isSignificant(0.749, 9)).isFalse();
    assertThat(DelayDiagnosis.isSignificant(0.368, 40)).isTrue();
    assertThat(DelayDiagnosis.isSignificant(0.365, 40)).isFalse();
    assertThat(DelayDiagnosis.isSignificant(-0.9, 12)).isFalse();
    assertThat(DelayDiagnosis.isSignificant(Double.NaN, 12)).isFalse();
  }
}
