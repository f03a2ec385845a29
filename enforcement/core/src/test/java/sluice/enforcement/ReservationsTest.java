package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.enforcement.SharesTest.assertNear;

import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Turns that go unused, reloads and faults: no flow is left waiting, and no token is lost. */
class ReservationsTest {
  @Test
  void anUnusedTurnGoesBackToTheOthers() {
    var sim = new Simulation("capacity: {dispatch: 1 MB/s}");
    var steady = sim.subscribe("a", "d").flood(1000);
    var fickle = sim.subscribe("b", "d");
    sim.every(50, () -> fickle.send(15_000).discardWaiting());
    sim.runMillis(10_000);

    assertThat(fickle.messages).isZero();
    assertNear(steady.bytes, 10e6, 1);
  }

  @Test
  void aFlowThatOnlyAsksNowAndThenKeepsItsTurn() {
    var sim = new Simulation("capacity: {dispatch: 100 KB/s}");
    sim.subscribe("a", "d").flood(1000);
    var poller = sim.subscribe("b", "d").flood(1000);
    poller.keepsTurns = true;
    poller.paused = true;
    sim.every(
        100,
        () -> {
          poller.paused = false;
          poller.dispatch();
          poller.paused = true;
        });
    sim.runMillis(10_050);

    assertThat(poller.messages).isEqualTo(100);
  }

  @Test
  void aClosedFlowLeavesTheLine() {
    var sim = new Simulation("policies: [{limit: {rate: 1/h}}]");
    var gone = sim.subscribe("a", "d").send(1).send(1);
    sim.runMillis(10);
    gone.gate.close();
    sim.runMillis(10);

    assertThat(gone.gate.isWaiting()).isFalse();
    assertThat(sim.enforcer.step()).isEqualTo(Long.MAX_VALUE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mode: off", "policies: [{limit: {rate: 1000/s}}]", "policies: []"})
  void aReloadFreesWhatItNoLongerHolds(String relaxed) {
    var sim = new Simulation("policies: [{limit: {rate: 1/h}}]");
    var held = sim.subscribe("a", "d").send(1).send(1).send(1);
    sim.runMillis(10);
    assertThat(held.messages).isEqualTo(1);

    sim.load(relaxed);
    sim.runMillis(10);
    assertThat(held.messages).isEqualTo(3);
  }

  @Test
  void reloadsNeitherGrantABurstNorUpsetTheShares() {
    String policy = "policies: [{limit: {bandwidth: 100 KB/s}}]";
    var sim = new Simulation(policy);
    var large = sim.subscribe("a", "d").flood(50_000);
    var small = sim.subscribe("b", "d").flood(500);
    var edits = new AtomicInteger();
    sim.every(100, () -> sim.load("\n".repeat(edits.incrementAndGet()) + policy));
    sim.runMillis(50_000);

    assertNear(large.bytes + small.bytes, 5e6, 1.5);
    assertNear(large.bytes, 2.5e6, 5);
  }

  @Test
  void aFaultInTheSchedulerOpensEveryGate() {
    var sim = new Simulation("policies: [{limit: {rate: 1/s, per: client}}]");
    var first = sim.subscribe("a", "d").send(1).send(1);
    sim.runMillis(500);
    var second = sim.subscribe("b", "d").send(1).send(1).send(1);
    var failures = new AtomicInteger(1);
    sim.wakeDelayNanos =
        () -> {
          if (failures.getAndDecrement() > 0) {
            throw new OutOfMemoryError("unable to create native thread");
          }
          return 1000;
        };
    sim.runMillis(600);

    assertThat(sim.faults).hasSize(1);
    assertThat(first.pending() + second.pending()).isZero();
    sim.load("policies: [{limit: {rate: 1/h}}]");
    assertThat(second.send(1).send(1).pending()).isZero();
  }

  @Test
  void theLatestPolicyReturnsAfterPausesThatGrowAndAreForgotten() {
    var sim = new Simulation("policies: [{limit: {rate: 1/h}}]");
    var flow = sim.subscribe("a", "d");
    for (int pauseMillis : new int[] {1000, 2000, 4000, 1000}) {
      sim.runMillis(pauseMillis == 1000 ? 700_000 : 0);
      sim.enforcer.giveUp(new IllegalStateException("hung"));
      sim.load("policies: [{limit: {rate: 10/s, burst: 1}}]");
      sim.runMillis(pauseMillis - 1);
      assertThat(flow.send(1).send(1).send(1).pending()).isZero();
      assertThat(sim.enforcer.hasFailed()).isTrue();

      sim.runMillis(2);
      assertThat(sim.enforcer.hasFailed()).isFalse();
      assertThat(flow.send(1).send(1).send(1).send(1).pending()).isPositive();
      sim.runMillis(500);
      assertThat(flow.pending()).isZero();
    }
  }

  @Test
  void aDisabledEnforcerStaysOpenThroughEditsAndRestarts() {
    var sim = new Simulation("policies: [{limit: {rate: 1/h}}]");
    var flow = sim.subscribe("a", "d").send(1).send(1).send(1);
    sim.enforcer.disable();
    sim.load("policies: [{limit: {rate: 2/h}}]");
    sim.enforcer.giveUp(new IllegalStateException("hung"));
    sim.runMillis(5000);

    assertThat(flow.send(1).send(1).send(1).pending()).isZero();
  }

  @Test
  void givingUpFreesFlowsInLineAndThoseOnTheirWayThere() {
    var sim = new Simulation("policies: [{limit: {rate: 1/h}}]");
    var inLine = sim.subscribe("a", "d").send(1).send(1).send(1);
    sim.runMillis(100);
    var notYetInLine = sim.subscribe("b", "d").send(1);
    assertThat(List.of(inLine.pending(), notYetInLine.pending())).allMatch(pending -> pending > 0);

    sim.enforcer.giveUp(new IllegalStateException("hung"));
    sim.runMillis(100);

    assertThat(inLine.pending() + notYetInLine.pending()).isZero();
    assertThat(sim.faults).hasSize(1);
  }

  @Property(tries = 300, seed = "20261225")
  void underAnyNestingOfBucketsEverythingIsDeliveredWithinEveryRate(@ForAll long seed) {
    var random = new Random(seed);
    var policy = new StringBuilder("capacity: {dispatch: 400 KB/s}\n");
    policy
        .append("scheduling: {strategy: ")
        .append(random.nextBoolean() ? "strict" : "weighted-fair")
        .append("}\n");
    policy.append(
        "links: {x: {when: {user: [u0, u1]}, dispatch: 300 KB/s}, y: {when: {user: u2}, dispatch:"
            + " 100 KB/s}}\n"
            + "policies:\n");
    for (int d = 0; d < 4; d++) {
      policy.append(
          "- {when: {destination: d%d}, importance: %d%s}\n"
              .formatted(
                  d, random.nextInt(10), random.nextInt(4) == 0 ? ", guarantee: 50 KB/s" : ""));
      policy.append(
          "- {when: {user: [u%d, u%d]}, limit: {%s}}\n"
              .formatted(
                  random.nextInt(5),
                  random.nextInt(5),
                  random.nextBoolean()
                      ? "rate: %d/s".formatted(random.nextInt(50, 500))
                      : "bandwidth: %d KB/s".formatted(random.nextInt(100, 400))));
    }
    var sim = new Simulation(policy.toString());
    sim.wakeDelayNanos = () -> random.nextInt(3_000_000);
    var all =
        IntStream.range(0, 20).mapToObj(i -> sim.subscribe("u" + i % 5, "d" + i % 4)).toList();
    int largest = random.nextBoolean() ? 2000 : 20_000;
    for (int i = 0; i < 600; i++) {
      var target = all.get(random.nextInt(all.size()));
      sim.after(random.nextInt(500_000_000), () -> target.send(random.nextInt(1, largest)));
    }
    sim.after(random.nextInt(900_000_000), () -> sim.load(policy.toString()));

    sim.runMillis(1000);
    assertThat(sim.faults).isEmpty();
    // Each line may owe one message.
    assertThat(all.stream().mapToLong(each -> each.bytes).sum())
        .isLessThan(403_000L + 5L * largest);
    sim.runMillis(120_000);
    assertThat(sim.faults).isEmpty();
    assertThat(all.stream().mapToInt(each -> each.messages).sum()).isEqualTo(600);
    assertThat(sim.enforcer.step()).isEqualTo(Long.MAX_VALUE);
  }
}
