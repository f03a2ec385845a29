package sluice.controller.law;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.policy.model.AdaptiveCapSettings;

/**
 * The cap's laws on a simulated broker. Its readings are noisy and a period late, and a subscriber
 * stays for ten periods on average.
 */
class CapLawTest {
  private static final double TARGET = 220;
  private static final int MAX = 300;

  private Random random = new Random(1);
  private CapLaw law = law(true);
  private double capacity = 90 * TARGET;
  private double published = 1.5 * TARGET;
  private int demand = 270;
  private int seated;
  private double[] late;
  private int retunings;

  private static CapLaw law(boolean integrates) {
    return new CapLaw(new AdaptiveCapSettings(TARGET, 10, integrates, 1, 1, 1), MAX, MAX);
  }

  private void run(int periods) {
    for (int period = 0; period < periods; period++) {
      seated =
          Math.max(
              Math.min(demand, law.cap()),
              (int) random.doubles(seated).filter(chance -> chance > 0.1).count());
      double rate = Math.min(published, capacity / seated);
      double[] reading = {
        seated, rate * (1 + 0.03 * random.nextGaussian()), seated * rate / capacity
      };
      law = late == null ? law : law.after(late[0], late[1], late[2]);
      late = reading;
      retunings += law.retuned() ? 1 : 0;
    }
  }

  private void assertSettledWithin15Periods() {
    run(15);
    for (int period = 0; period < 20; period++) {
      run(1);
      assertThat((double) law.cap()).isCloseTo(capacity / TARGET, withinPercentage(15));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void findsTheBestCapAndFollowsAStepEitherWay(boolean integrates) {
    for (int seed = 0; seed < 20; seed++) {
      random = new Random(seed);
      law = law(integrates);
      for (int best : new int[] {90, 45, 135}) {
        capacity = best * TARGET;
        assertSettledWithin15Periods();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(doubles = {0, 0.01, 0.2})
  void idlePublishersAreNoOverload(double shareOfTarget) {
    run(30);
    published = shareOfTarget * TARGET;
    run(10);
    assertThat(law.cap()).isGreaterThanOrEqualTo(demand);
  }

  @Test
  void aLongStayAtABoundWindsNothingUp() {
    for (double bound : new double[] {2, 1000}) {
      capacity = bound * TARGET;
      run(500);
      assertThat(law.cap()).isEqualTo(bound < 10 ? 10 : MAX);
      capacity = 90 * TARGET;
      assertSettledWithin15Periods();
    }
  }

  @Test
  void repeatedMissesStartTheModelAgain() {
    run(60);
    retunings = 0;
    run(60);
    assertThat(retunings).isZero();
    for (int best : new int[] {60, 120, 50, 110, 40, 100}) {
      capacity = best * TARGET;
      run(1);
    }
    assertThat(retunings).isPositive();
    assertSettledWithin15Periods();
  }

  @Test
  void theModelLearnsALagAndAGain() {
    ArxModel model = ArxModel.withGain(1);
    double output = 1;
    for (int step = 0; step < 50; step++) {
      double input = 0.5 + random.nextDouble();
      double before = output;
      output = 0.6 * before + 0.8 * input;
      model = model.after(before, input, output);
    }
    assertThat(model.a).isCloseTo(0.6, withinPercentage(1));
    assertThat(model.gain()).isCloseTo(2, withinPercentage(1));
  }
}
