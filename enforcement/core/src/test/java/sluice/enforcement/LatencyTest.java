package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How long an important message waits behind the rest. */
class LatencyTest {
  @ParameterizedTest
  @ValueSource(strings = {"strict", "weighted-fair"})
  void aBurstOfAlertsWaitsForOneBulkMessageAtMost(String strategy) {
    var sim =
        new Simulation(
            "capacity: {dispatch: 930 KB/s}\nscheduling: {strategy: "
                + strategy
                + "}\n"
                + SharesTest.CLASSES);
    var alerts = IntStream.range(0, 15).mapToObj(i -> sim.subscribe("c" + i, "alerts")).toList();
    IntStream.range(0, 15).forEach(i -> sim.subscribe("c" + i, "bulk").flood(16_100));
    sim.every(200, () -> alerts.forEach(each -> each.send(1100)));
    sim.runMillis(20_100);

    double floorMillis = (16_100 + 14 * 1100) / 930.0;
    alerts.forEach(
        each ->
            assertThat(each.waitsMillis).hasSize(100).allMatch(wait -> wait < floorMillis + 0.2));
  }

  @ParameterizedTest
  @ValueSource(strings = {"strict", "weighted-fair"})
  void aLongDebtIsItsOwnClassesToPay(String strategy) {
    var sim =
        new Simulation(
            "capacity: {dispatch: 256 kbit/s}\nscheduling: {strategy: "
                + strategy
                + "}\n"
                + SharesTest.CLASSES);
    var first = sim.subscribe("a", "bulk").send(10_000_000);
    var second = sim.subscribe("b", "bulk").send(10_000_000);
    sim.runMillis(1000);
    var alerts = sim.subscribe("c", "alerts").send(1000).send(1000);
    sim.runMillis(100);

    assertThat(first.messages).isEqualTo(1);
    assertThat(alerts.waitsMillis).hasSize(2).allMatch(wait -> wait < 45);

    sim.runMillis(400_000);
    assertThat(second.waitsMillis.get(0)).isCloseTo(10_002_000 / 32.0, within(10.0));
  }

  @Test
  void smallMessagesDoNotWaitForARoundOfLargeOnesOfTheSameImportance() {
    var sim = new Simulation("capacity: {dispatch: 1 MB/s}");
    IntStream.range(0, 8).forEach(i -> sim.subscribe("bulk" + i, "images").flood(40_000));
    var sparse = sim.subscribe("sparse", "tracks");
    sim.every(100, () -> sparse.send(500));
    sim.runMillis(10_050);

    assertThat(sparse.waitsMillis).hasSize(100).allMatch(wait -> wait < 41);
  }

  @Test
  void withSpareCapacityNothingWaitsAndTheSchedulerSleeps() {
    var sim = new Simulation("capacity: {dispatch: 10 MB/s}\n" + SharesTest.CLASSES);
    var low = sim.subscribe("a", "low");
    sim.runMillis(1);
    int stepsAtStart = sim.steps;
    sim.every(1, () -> low.send(5000));
    sim.runMillis(1000);

    assertThat(low.waitsMillis).hasSize(1000).containsOnly(0.0);
    assertThat(sim.steps).isEqualTo(stepsAtStart);
  }
}
