package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a scarce pipe is divided among backlogged flows. */
class SharesTest {
  static final String CLASSES =
      """
      policies:
        - {when: {destination: low}, importance: low}
        - {when: {destination: high}, importance: high}
        - {when: {destination: alerts}, importance: critical}
      """;

  static void assertNear(Number actual, double expected, double percent) {
    assertThat(actual.doubleValue()).isCloseTo(expected, withinPercentage(percent));
  }

  @ParameterizedTest
  @CsvSource({"200, 200", "16000, 16000", "200, 60000", "60000, 200"})
  void backloggedClassesSplitBytesByWeightWhateverTheirMessageSizes(int highSize, int lowSize) {
    var sim =
        new Simulation(
            "capacity: {dispatch: 1 MB/s}\nscheduling: {weights: {high: 6, medium: 3, low: 1}}\n"
                + CLASSES);
    var high = sim.subscribe("a", "high").flood(highSize);
    var medium = sim.subscribe("b", "medium").flood(100, 5000);
    var low = sim.subscribe("c", "low").flood(lowSize);
    sim.runMillis(60_000);

    assertNear(high.bytes, 36e6, 2);
    assertNear(medium.bytes, 18e6, 2);
    assertNear(low.bytes, 6e6, 2);
  }

  @Test
  void weightsHoldWhenWakesAreSometimesSlow() {
    var sim = new Simulation("capacity: {dispatch: 1 MB/s}\n" + CLASSES);
    var random = new Random(7);
    sim.wakeDelayNanos = () -> random.nextInt(10) == 0 ? 5_000_000 : 200_000;
    var high = sim.subscribe("a", "high").flood(300);
    var medium = sim.subscribe("b", "medium").flood(300);
    sim.runMillis(20_000);

    assertNear((double) high.bytes / medium.bytes, 8, 3);
  }

  @Test
  void strictGivesALowerClassOnlyWhatIsLeft() {
    var sim =
        new Simulation("capacity: {dispatch: 1 MB/s}\nscheduling: {strategy: strict}\n" + CLASSES);
    var high = sim.subscribe("a", "high");
    sim.every(10, () -> high.send(7000));
    var medium = sim.subscribe("b", "medium").flood(500);
    var low = sim.subscribe("c", "low").flood(500);
    sim.runMillis(10_000);

    assertNear(high.bytes, 7e6, 1);
    assertNear(medium.bytes, 3e6, 1);
    assertThat(low.bytes).isZero();
  }

  @Test
  void openingMoreConsumersBuysAClientNothing() {
    var sim = new Simulation("capacity: {dispatch: 1 MB/s}");
    var greedy =
        IntStream.range(0, 20).mapToObj(i -> sim.subscribe("greedy", "d").flood(1000)).toList();
    var modest = sim.subscribe("modest", "d").flood(1000);
    sim.runMillis(10_000);

    assertNear(modest.bytes, 5e6, 1);
    greedy.forEach(each -> assertNear(each.bytes, 5e6 / 20, 5));
  }

  @Test
  void anIdleClassSavesNoCredit() {
    var sim =
        new Simulation(
            "capacity: {dispatch: 1 MB/s}\nscheduling: {weights: {low: 1, medium: 1}}\n" + CLASSES);
    var low = sim.subscribe("a", "low").send(1000).send(1000).send(9000).send(1000);
    var medium = sim.subscribe("b", "medium").flood(1000);
    sim.runMillis(10_000);
    long before = medium.bytes;
    low.flood(1000);
    sim.runMillis(500);

    assertNear(medium.bytes - before, 250e3, 3);
  }

  @ParameterizedTest
  @CsvSource({"200, 200", "16000, 16000", "100000, 1000", "1000, 100000"})
  void aGuaranteeHoldsUnderStrictOverloadAndTheTotalDoesToo(int highSize, int lowSize) {
    var sim =
        new Simulation(
            """
            capacity: {dispatch: 500 KB/s}
            scheduling: {strategy: strict}
            policies:
              - {when: {destination: low}, importance: low, guarantee: 100 KB/s}
              - {when: {destination: high}, importance: high}
            """);
    var high = sim.subscribe("a", "high").flood(highSize);
    var low = sim.subscribe("b", "low").flood(lowSize);
    sim.runMillis(100_000);

    assertNear(low.bytes, 10e6, 2);
    assertNear(high.bytes, 40e6, 1);
  }

  @Test
  void anUnusedGuaranteeGoesToOthersAndIsNoCeiling() {
    var sim =
        new Simulation(
            "capacity: {dispatch: 1 MB/s}\n"
                + "policies: [{when: {destination: low}, guarantee: 300 KB/s}]");
    var other = sim.subscribe("a", "other").flood(1000);
    sim.runMillis(5000);
    assertNear(other.bytes, 5e6, 1);

    other.paused = true;
    var low = sim.subscribe("b", "low").flood(1000);
    sim.runMillis(5000);
    assertNear(low.bytes, 5e6, 1);
  }

  @Test
  void eachLinkSplitsByWeightAlsoWhileTheProcessIsFull() {
    var sim =
        new Simulation(
            """
            capacity: {dispatch: 10 MB/s}
            links: {thin: {when: {user: far-*}, dispatch: 90 KB/s}}
            """
                + CLASSES);
    var local = sim.subscribe("local", "medium").flood(2000);
    var farMedium = sim.subscribe("far-1", "medium").flood(2000);
    var farLow = sim.subscribe("far-2", "low").flood(2000);
    sim.runMillis(30_000);

    assertNear(farMedium.bytes, 80e3 * 30, 2);
    assertNear(farLow.bytes, 10e3 * 30, 2);
    assertNear(local.bytes + farMedium.bytes + farLow.bytes, 300e6, 0.5);
  }

  @Test
  void aFullLinkDoesNotHoldUpAnother() {
    var sim =
        new Simulation(
            """
            links:
              thin: {when: {user: a}, dispatch: 1 KB/s}
              wide: {when: {user: b}, dispatch: 5 MB/s}
            policies: [{limit: {bandwidth: 1 MB/s}}]
            """);
    var thin = sim.subscribe("a", "d").flood(1000);
    var wide = sim.subscribe("b", "d").flood(1000);
    sim.runMillis(100_000);

    assertNear(thin.bytes, 100e3, 2);
    assertNear(wide.bytes, 99.9e6, 0.5);
  }

  @Test
  void aFlowUnderTwoLimitsThatOthersFillIsNotStarved() {
    var sim =
        new Simulation(
            """
            policies:
              - {when: {user: [a, both]}, limit: {bandwidth: 100 KB/s}}
              - {when: {user: [b, both]}, limit: {bandwidth: 110 KB/s}}
            """);
    var a = sim.subscribe("a", "d").flood(3000);
    var b = sim.subscribe("b", "d").flood(3100);
    var both = sim.subscribe("both", "d").flood(3000);
    sim.runMillis(30_000);

    assertThat(both.bytes).isGreaterThan(30 * 30_000L);
    assertNear(a.bytes + both.bytes, 3e6, 1);
    assertNear(b.bytes + both.bytes, 3.3e6, 1);
  }
}
