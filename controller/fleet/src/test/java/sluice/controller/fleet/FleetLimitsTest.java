package sluice.controller.fleet;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.policy.model.FleetBudget;

/** Limits with {@code scope: fleet}, in simulated fleets. */
class FleetLimitsTest {
  private final List<SimulatedWorker> workers = new ArrayList<>();
  private SimulatedFleet fleet;

  private void start(int brokers, String limit) {
    fleet =
        SimulatedFleet.ofBrokers(
            brokers, "policies: [{when: {queue: jobs}, limit: {scope: fleet, " + limit + "}}]");
    fleet.deliversStates = false;
    fleet.pass(5);
  }

  private SimulatedWorker worker(int broker, int workMillis) {
    workers.add(new SimulatedWorker(fleet, fleet.member(broker), workMillis));
    return workers.get(workers.size() - 1);
  }

  /** Also prints the rates and the control traffic of 200 members. */
  @ParameterizedTest
  @ValueSource(ints = {3, 200})
  void theRateFollowsTheDemand(int brokers) {
    start(brokers, "rate: 20/s");
    SimulatedWorker first = worker(1, 0).send("t", 1000);
    assertThat(settledPercent("one broker has all the demand")).isBetween(90.0, 105.0);

    first.leave();
    worker(2, 0).send("t", 1000);
    assertThat(settledPercent("the demand has moved")).isBetween(90.0, 105.0);

    IntStream.range(0, Math.min(brokers, 8)).forEach(broker -> worker(broker, 0).send("t", 500));
    assertThat(settledPercent("it has spread over up to 8")).isBetween(90.0, 105.0);
    IntStream.range(8, brokers).forEach(broker -> worker(broker, 0).send("t", 50));
    assertThat(settledPercent("it has spread over all")).isBetween(90.0, 105.0);
    assertThat(busiestSecond(any -> true)).isLessThanOrEqualTo(30);
    double seconds = (double) fleet.nowNanos / 1e9;
    for (SimulatedFleet.Member member :
        List.of(fleet.member(0), fleet.member(2), fleet.member(brokers - 1))) {
      System.out.printf(
          "%s of %d, bytes a second sent and received: %.0f and %.0f for the limit, %.0f and %.0f of states%n",
          member.name,
          brokers,
          (double) member.otherBytes[0] / seconds,
          (double) member.otherBytes[1] / seconds,
          (double) member.stateBytes[0] / seconds,
          (double) member.stateBytes[1] / seconds);
    }
  }

  @Test
  void aBrokerWithLittleDemandLeavesTheRestToABusyOne() {
    start(3, "rate: 20/s");
    worker(0, 0).send("t", 2000);
    SimulatedWorker light = worker(1, 0);
    Random random = new Random(7);
    int[] sent = {0};
    Runnable others = fleet.eachStep;
    fleet.eachStep =
        () -> {
          others.run();
          if (random.nextInt(100) == 0) {
            light.send("t", 1);
            sent[0]++;
          }
        };

    assertThat(settledPercent("one broker has a tenth of the demand")).isBetween(85.0, 105.0);
    assertThat(light.begun.size()).isGreaterThanOrEqualTo(sent[0] - 2);
  }

  @Test
  void eachKeyHasItsOwnRateAndAQuietOneNeedsNoGrant() {
    start(3, "rate: 10/s, per: {property: tenant}");
    worker(0, 0).send("both", 400).send("alone", 400);
    SimulatedWorker other = worker(1, 0).send("both", 400);
    fleet.pass(5);
    long from = fleet.nowNanos;
    fleet.pass(10);
    other.send("quiet", 1);
    fleet.pass(0.01);

    assertThat(count(from, "both"::equals)).isBetween(90L, 105L);
    assertThat(count(from, "alone"::equals)).isBetween(90L, 105L);
    assertThat(count(from, "quiet"::equals)).isOne();
    assertThat(fleet.member(2).fleet.leases().iterator().next().dividedKeys()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6})
  void theSharesNeverAddUpToMoreThanTheLimitWhateverIsLost(int seed) {
    start(4, "rate: 20/s");
    Random random = new Random(seed);
    FleetBudget budget = fleet.file.fleet.budgets.get(0);
    String key = FleetBudget.hash("DISPATCH ");
    long[] largest = {0};
    fleet.eachStep =
        () -> {
          long[] shares =
              fleet.members.values().stream()
                  .mapToLong(member -> member.enforcer.budgetShares().get(budget.id).shareOf(key))
                  .toArray();
          assertThat(Arrays.stream(shares).sum()).isLessThanOrEqualTo(budget.parts);
          largest[0] = Math.max(largest[0], Arrays.stream(shares).max().orElseThrow());
        };
    SimulatedWorker last = worker(1, 0).send("t", 200);
    fleet.pass(2);
    for (int round = 0; round < 25; round++) {
      String cutOff = "b" + random.nextInt(4);
      int kind = random.nextInt(5);
      fleet.lost =
          message ->
              switch (kind) {
                case 0 -> message.from.equals(cutOff);
                case 1 -> message.to.equals(cutOff);
                case 2 -> message.from.equals(cutOff) || message.to.equals(cutOff);
                case 3 -> random.nextBoolean();
                default -> false;
              };
      if (random.nextBoolean()) {
        last.leave();
      }
      last = worker(random.nextInt(4), 0).send("t", 60);
      fleet.pass(random.nextDouble(9));
    }

    assertThat(largest[0]).isGreaterThan(budget.parts * 9 / 10);
    assertThat(busiestSecond(any -> true)).isLessThanOrEqualTo(30);
  }

  @Test
  void brokersThatHearNothingKeepTheirSafeSharesAndRecover() {
    start(4, "rate: 20/s");
    worker(1, 0).send("t", 2000);
    fleet.pass(3);
    fleet.lost = message -> true;
    assertThat(settledPercent("nothing is heard")).isBetween(24.0, 26.0);

    fleet.lost = message -> false;
    fleet.start("b0");
    assertThat(settledPercent("the keeper has restarted")).isBetween(90.0, 105.0);
  }

  @Test
  void oneInFlightForEachKeyHoldsAcrossBrokersAndEachGetsItsTurn() {
    start(3, "in-flight: 1, per: {property: tenant}");
    for (int broker = 0; broker < 3; broker++) {
      worker(broker, 100).send("x", 30).send("y", 30);
      worker(broker, 100);
    }
    Random random = new Random(3);
    fleet.lost = message -> random.nextInt(10) == 0;
    Runnable others = fleet.eachStep;
    fleet.eachStep =
        () -> {
          others.run();
          assertThat(workers.stream().map(worker -> worker.busyWith).filter(Objects::nonNull))
              .doesNotHaveDuplicates();
        };

    fleet.pass(6);
    for (int broker = 0; broker < 3; broker++) {
      assertThat(workers.get(2 * broker).begun.size() + workers.get(2 * broker + 1).begun.size())
          .isPositive();
    }
    fleet.pass(14);
    assertThat(count(0, any -> true)).isEqualTo(180);
  }

  @Test
  void moreKeysThanOneMessageNamesAreAllServed() {
    start(2, "in-flight: 1, per: {property: tenant}");
    SimulatedWorker worker = worker(1, 0);
    IntStream.range(0, 3000).forEach(key -> worker.send("k" + key, 1));
    fleet.pass(12);

    assertThat(worker.begun).hasSize(3000);
    assertThat(fleet.member(1).fleet.leases().iterator().next().dividedKeys()).isZero();
  }

  @Test
  void placesInFlightGoWhereTheWorkIs() {
    start(3, "in-flight: 6");
    IntStream.range(0, 8).forEach(any -> worker(1, 200));
    workers.get(0).send("t", 1000);
    long[] most = {0};
    Runnable others = fleet.eachStep;
    fleet.eachStep =
        () -> {
          others.run();
          most[0] =
              Math.max(most[0], workers.stream().filter(worker -> worker.busyWith != null).count());
        };
    fleet.pass(3);
    assertThat(inFlightAt(1)).isEqualTo(6);

    IntStream.range(0, 8).forEach(any -> worker(2, 200));
    workers.get(8).send("t", 1000);
    fleet.pass(3);
    assertThat(List.of(inFlightAt(1), inFlightAt(2))).containsExactly(3L, 3L);
    assertThat(most[0]).isLessThanOrEqualTo(6);
  }

  @Test
  void anEditOfAnInFlightLimitKeepsItsCount() {
    start(1, "in-flight: 4");
    IntStream.range(0, 8).forEach(any -> worker(0, 60_000));
    workers.get(0).send("t", 100);
    fleet.pass(2);
    assertThat(inFlightAt(0)).isEqualTo(4);

    fleet
        .member(0)
        .enforcer
        .apply(
            SimulatedFleet.ofBrokers(
                    1, "policies: [{when: {queue: jobs}, limit: {scope: fleet, in-flight: 3}}]")
                .file);
    fleet.pass(2);
    assertThat(inFlightAt(0)).isEqualTo(4);
  }

  private long inFlightAt(int broker) {
    return fleet
        .member(broker)
        .enforcer
        .budgetShares()
        .values()
        .iterator()
        .next()
        .inFlight(FleetBudget.hash(""));
  }

  /** The rate from 5 s on, for 20 s, as a percentage of 20 a second. */
  private double settledPercent(String phase) {
    long begin = fleet.nowNanos;
    fleet.pass(5);
    long from = fleet.nowNanos;
    fleet.pass(20);
    double percent = (double) count(from, any -> true) / 4;
    System.out.printf(
        "%d members, %s: %.1f%% of the limit, and at most %d in a second%n",
        fleet.members.size(), phase, percent, busiestSecond(job -> job.startNanos() > begin));
    return percent;
  }

  private long count(long fromNanos, Predicate<String> tenants) {
    return workers.stream()
        .flatMap(worker -> worker.begun.stream())
        .filter(job -> job.startNanos() > fromNanos && tenants.test(job.tenant()))
        .count();
  }

  /** The most jobs begun in any span of one second. */
  private int busiestSecond(Predicate<SimulatedWorker.Job> counted) {
    long[] times =
        workers.stream()
            .flatMap(worker -> worker.begun.stream())
            .filter(counted)
            .mapToLong(SimulatedWorker.Job::startNanos)
            .sorted()
            .toArray();
    int most = 0;
    for (int first = 0, last = 0; last < times.length; last++) {
      while (times[last] - times[first] >= SECONDS.toNanos(1)) {
        first++;
      }
      most = Math.max(most, last - first + 1);
    }
    return most;
  }
}
