package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.PolicyMetrics;
import sluice.enforcement.metrics.TimerKind;
import sluice.enforcement.permit.ConcurrencyLimit;
import sluice.enforcement.permit.ObservedCallCounter;

/** What the ledger says of simulated traffic, enforced and observed. */
class MeasuringTest {
  private static final String SLOW =
      "policies: [{name: slow, when: {destination: a}, limit: {rate: 10/s, burst: 1}%s}]";

  @Test
  void waitingTimeAndCountsAreRecordedPerPolicy() {
    var sim = new Simulation(SLOW.formatted(""));
    sim.subscribe("x", "a").send(10).send(10).send(10);
    sim.subscribe("x", "b").send(7);
    sim.runMillis(1000);

    PolicyMetrics slow = policyMetrics(sim, "slow");
    assertThat(slow.get(CounterKind.DELIVERED)).isEqualTo(3);
    assertThat(slow.get(CounterKind.DELIVERED_BYTES)).isEqualTo(30);
    assertThat(slow.histogram(TimerKind.WAITING).getMinValue()).isZero();
    assertThat(slow.histogram(TimerKind.WAITING).getMaxValue())
        .isCloseTo(200_000_000, withinPercentage(1));
    assertThat(policyMetrics(sim, PolicyMetrics.UNMATCHED).get(CounterKind.DELIVERED_BYTES))
        .isEqualTo(7);
  }

  @Test
  void jitterFollowsRfc3550() {
    var sim = new Simulation(SLOW.formatted(""));
    var paced = sim.subscribe("x", "a");
    IntStream.range(0, 20).forEach(i -> paced.send(1));
    sim.runMillis(3000);

    double jitter = 0;
    for (int i = 1; i < 20; i++) {
      jitter += (Math.abs(paced.waitsMillis.get(i) - paced.waitsMillis.get(i - 1)) - jitter) / 16;
    }
    assertThat(policyMetrics(sim, "slow").jitterNanos() / 1e6)
        .isCloseTo(jitter, withinPercentage(0.1));
  }

  @Test
  void aHoldSaysWhatItsConsumerWaitsFor() {
    var sim =
        new Simulation(
            "links: {thin: {when: {user: far}, dispatch: 1 KB/s}}\n" + SLOW.formatted(""));
    sim.subscribe("near", "a").send(1).send(1).send(1);
    sim.subscribe("far", "b").send(1000).send(1000);
    sim.subscribe("idle", "c").send(1);
    sim.runMillis(50);

    assertThat(sim.enforcer.gates.waitStatus())
        .extracting(
            waitStatus ->
                waitStatus.client.key
                    + ": "
                    + waitStatus.messages
                    + ", "
                    + waitStatus.waitedNanos / 1_000_000
                    + " ms, "
                    + waitStatus.reason)
        .containsExactlyInAnyOrder(
            "near: 2, 50 ms, the limit of 10/s in policy 'slow'",
            "far: 1, 50 ms, its turn on link 'thin' (1 KB/s)");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mode: observe\n" + SLOW,
        "policies: [{name: slow, when: {destination: a}, limit: {rate: 10/s, burst: 1}, mode: observe%s}]"
      })
  void anObservedLimitHoldsNothingAndPredictsTheWaits(String policy) {
    var sim = new Simulation(policy.formatted(""));
    var subscriber = sim.subscribe("x", "a").send(1).send(1).send(1);
    assertThat(subscriber.messages).isEqualTo(3);
    sim.runMillis(1000);

    PolicyMetrics slow = policyMetrics(sim, "slow");
    assertThat(slow.get(CounterKind.DELIVERED)).isEqualTo(3);
    assertThat(slow.get(CounterKind.WOULD_DELAY)).isEqualTo(2);
    assertThat(slow.histogram(TimerKind.WAITING).getMaxValue()).isLessThan(1024);
    assertThat(slow.histogram(TimerKind.WOULD_WAIT).getMaxValue())
        .isCloseTo(200_000_000, withinPercentage(1));
    assertThat(sim.faults).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {", max-delay: 450 ms | 15", ", max-backlog: 5 | 14", ", replace: {by: id} | 17"})
  void observedDropRulesCountAndDropNothing(String rule, int wouldDrop) {
    var sim = new Simulation("mode: observe\n" + SLOW.formatted(rule));
    var subscriber = sim.subscribe("x", "a");
    IntStream.range(0, 20).forEach(i -> subscriber.send(1, Map.of("id", i % 2)));
    sim.runMillis(5000);

    assertThat(subscriber.messages).isEqualTo(20);
    assertThat(policyMetrics(sim, "slow").get(CounterKind.WOULD_DROP)).isEqualTo(wouldDrop);
    assertThat(policyMetrics(sim, "slow").get(CounterKind.DROPPED)).isZero();
  }

  @Test
  void anObservedLimitForEachTenantDelaysOnlyTheTenantThatIsOverIt() {
    var sim =
        new Simulation(
            "mode: observe\npolicies: [{name: each, limit: {rate: 10/s, burst: 1, per: {property: tenant}}}]");
    var subscriber = sim.subscribe("x", "a");
    IntStream.range(0, 50).forEach(i -> subscriber.send(1, Map.of("tenant", "noisy")));
    sim.every(250, () -> subscriber.send(1, Map.of("tenant", "quiet")));
    sim.runMillis(6000);

    assertThat(policyMetrics(sim, "each").get(CounterKind.WOULD_DELAY)).isEqualTo(49);
    assertThat(policyMetrics(sim, "each").histogram(TimerKind.WOULD_WAIT).getMaxValue())
        .isCloseTo(4_900_000_000L, withinPercentage(1));
  }

  @Test
  void anObservedPauseCountsWhatItWouldHold() {
    var sim =
        new Simulation(
            "policies: [{name: held, when: {selector: \"kind = 'x'\"}, pause: true, mode: observe}]");
    var subscriber = sim.subscribe("x", "a");
    List.of("x", "y", "x").forEach(kind -> subscriber.send(1, Map.of("kind", kind)));

    assertThat(subscriber.messages).isEqualTo(3);
    assertThat(policyMetrics(sim, "held").get(CounterKind.WOULD_DELAY)).isEqualTo(2);
  }

  @Test
  void anObservedFilePredictsWhatEnforcingItGives() {
    String file =
        "capacity: {dispatch: 100 KB/s}\npolicies: [{name: alerts, when: {destination: alerts}, importance: high}, {name: bulk, when: {destination: bulk}}]";
    var enforced = overload(file);
    var observed = overload("mode: observe\n" + file);

    for (String policy : List.of("alerts", "bulk")) {
      assertThat(
              policyMetrics(observed, policy)
                  .histogram(TimerKind.WOULD_WAIT)
                  .getValueAtPercentile(99))
          .isCloseTo(
              policyMetrics(enforced, policy).histogram(TimerKind.WAITING).getValueAtPercentile(99),
              withinPercentage(5));
    }
  }

  @Test
  void destinationsAndClientsThatComeAndGoLeaveABoundedLedger() {
    var sim = new Simulation(SLOW.formatted(""));
    var busy = sim.subscribe("busy", "busy").send(1).send(1);
    sim.enforcer.metrics.settle();
    for (int i = 0; i < 10_000; i++) {
      sim.subscribe("client" + i, "topic" + i).send(1).gate.close();
      if (i % 1000 == 0) {
        sim.enforcer.metrics.settle();
      }
    }

    assertThat(sim.enforcer.metrics.destinations().size()).isLessThanOrEqualTo(2000);
    assertThat(sim.enforcer.metrics.clients().size()).isLessThanOrEqualTo(2000);
    assertThat(sim.enforcer.metrics.clients().get(0).delivered).isEqualTo(busy.messages);
  }

  @Test
  void aConditionOfAnObservedPolicySwitchesItAndNothingThatIsEnforced() {
    var sim =
        new Simulation(
            """
        conditions: {busy: {metric: cpu, above: 90%}, late: {during: "22:00-06:00"}}
        policies:
          - {when: {destination: b, condition: late}, limit: {rate: 1/s}}
          - {name: tried, when: {condition: busy}, limit: {rate: 1/s}, mode: observe}
        """);
    var subscriber = sim.subscribe("x", "a").send(1).send(1);
    ActivePolicy before = sim.enforcer.activePolicy();

    sim.enforcer.apply(sim.file.whileHolding(Set.of("busy")));
    subscriber.send(1).send(1).send(1);
    assertThat(sim.enforcer.activePolicy()).isSameAs(before);
    assertThat(sim.enforcer.holding()).containsExactly("busy");
    assertThat(policyMetrics(sim, "tried").get(CounterKind.WOULD_DELAY)).isEqualTo(2);

    sim.enforcer.apply(sim.file);
    subscriber.send(1);
    assertThat(policyMetrics(sim, "tried").get(CounterKind.DELIVERED)).isEqualTo(3);

    sim.enforcer.apply(sim.file.whileHolding(Set.of("busy", "late")));
    assertThat(sim.subscribe("y", "b").send(1).send(1).messages).isEqualTo(1);
  }

  @Test
  void moreKindsOfMessageThanAreRememberedAreAllCounted() {
    var sim =
        new Simulation(
            IntStream.range(0, 40)
                .mapToObj(
                    kind ->
                        "- {name: k%d, when: {selector: kind = %d}, importance: low}\n"
                            .formatted(kind, kind))
                .collect(Collectors.joining("", "policies:\n", "")));
    var subscriber = sim.subscribe("x", "a");
    IntStream.range(0, 400).forEach(i -> subscriber.send(1, Map.of("kind", i % 40)));

    assertThat(
            IntStream.range(0, 40)
                .mapToObj(kind -> policyMetrics(sim, "k" + kind).get(CounterKind.DELIVERED)))
        .containsOnly(10L);
  }

  @Test
  void anAbandonedCallGivesItsObservedPlaceBack() {
    var observedCalls = new ObservedCallCounter();
    List<ConcurrencyLimit> one = List.of(new ConcurrencyLimit("key", 1));

    assertThat(observedCalls.enter(one, now -> now > 10, 0)).isFalse();
    assertThat(observedCalls.enter(one, now -> now > 15, 5)).isTrue();
    assertThat(observedCalls.enter(one, now -> false, 20)).isFalse();
  }

  private static Simulation overload(String policy) {
    var sim = new Simulation(policy);
    var alerts = sim.subscribe("x", "alerts");
    var bulk = sim.subscribe("y", "bulk");
    sim.every(70, () -> alerts.send(500));
    sim.every(30, () -> bulk.send(10_000));
    sim.runMillis(20_000);
    return sim;
  }

  private static PolicyMetrics policyMetrics(Simulation sim, String policy) {
    sim.enforcer.metrics.settle();
    return sim.enforcer.metrics.policyMetrics(JvmRole.BROKER, policy);
  }
}
