package sluice.controller.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import org.junit.jupiter.api.Test;
import sluice.controller.loop.Plant.Subscriber;
import sluice.enforcement.feedback.LatencyTarget;

/** {@code target} on a simulated link, of which the weights give orders a half. */
class WeightLoopTest {
  private static final String POLICY =
      """
    capacity: {dispatch: 900 KB/s}
    scheduling: {weights: {low: 16, high: 16}}
    policies:
      - {when: {topic: bulk}, importance: low}
      - {when: {topic: video}, importance: high}
      - {name: orders, when: {topic: orders}, target: {p99: 250 ms}}
    """;

  private final Plant plant = new Plant(POLICY);
  private final LatencyTarget target = plant.enforcer.targets().iterator().next();

  @Test
  void takesShareUntilTheTargetHoldsAndGivesItBack() {
    Subscriber bulk = plant.subscribe("b", "bulk").offered(100, 16_000);
    Subscriber orders = plant.subscribe("o", "orders").offered(175, 4000);
    plant.run(60);
    assertThat(orders.takeLatencies())
        .hasSizeGreaterThan(10_000)
        .allMatch(seconds -> seconds < 0.25);
    assertThat(bulk.takeBytes()).isGreaterThan(60 * 190_000);
    assertThat(target.boost).isBetween(1.5, 64.0);
    orders.publishing = false;
    plant.run(30);
    assertThat(target.boost).isEqualTo(1);
    assertThat(plant.decisions)
        .extracting(decision -> decision.type)
        .containsOnly(Adjustment.Type.BOOST);
  }

  @Test
  void takesNothingFromMoreImportantTrafficAndSaysSo() {
    Subscriber video = plant.subscribe("v", "video").offered(100, 16_000);
    plant.subscribe("o", "orders").offered(175, 4000);
    plant.run(10);
    assertThat(video.takeBytes()).isGreaterThan(10 * 430_000);
    assertThat(target.outOfReach).isTrue();
    video.publishing = false;
    plant.run(120);
    assertThat(plant.decisions)
        .filteredOn(decision -> decision.type.isSignal())
        .extracting(decision -> decision.value)
        .containsExactly(1.0, 0.0);
  }

  @Test
  void aRemovedTargetGivesAllBack() {
    Subscriber bulk = plant.subscribe("b", "bulk").offered(100, 16_000);
    plant.subscribe("o", "orders").offered(300, 4000);
    plant.run(5);
    plant.load(POLICY.replace(", target: {p99: 250 ms}", ""));
    plant.run(1);
    bulk.takeBytes();
    plant.run(10);
    assertThat((double) bulk.takeBytes() / 10).isCloseTo(450e3, withinPercentage(5));
  }
}
