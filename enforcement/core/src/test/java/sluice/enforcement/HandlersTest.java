package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who gets the handlers, and how much of their time. */
class HandlersTest {
  private static final String RANKS =
      """
      policies:
        - {when: {queue: high}, importance: high}
        - {when: {queue: low}, importance: low}
      """;

  private final Simulation simulation = new Simulation("mode: off");

  @AfterEach
  void nothingWentWrong() {
    assertThat(simulation.faults).isEmpty();
  }

  private Listener listener(String queue) {
    return new Listener(simulation, "application", queue);
  }

  @Test
  void strictServesHighInFullAndMediumTheRest() {
    simulation.load(RANKS + "capacity: {handlers: 1}\nscheduling: {strategy: strict}");
    var listeners = List.of(listener("low"), listener("medium"), listener("high"));
    simulation.every(50, () -> listeners.forEach(each -> each.offer(1, 33)));
    simulation.runMillis(100_000);
    assertThat(listeners.get(2).handled).isGreaterThan(1995);
    assertThat(listeners.get(1).handled).isGreaterThan(950);
    assertThat(listeners.get(0).handled).isLessThan(3);
  }

  @ParameterizedTest
  @CsvSource({"1, 33, 33, 33", "1, 5, 33, 15", "1, 33, 10, 3", "1, 1, 1, 100", "3, 20, 7, 50"})
  void timeSplitsByWeightWhateverAMessageCosts(int handlers, int high, int medium, int low) {
    simulation.load(RANKS + "capacity: {handlers: " + handlers + "}");
    simulation.wakeDelayNanos = () -> 20_000;
    Map<String, List<Listener>> byQueue = new HashMap<>();
    Map.of("high", high, "medium", medium, "low", low)
        .forEach(
            (queue, cost) ->
                byQueue.put(
                    queue,
                    IntStream.range(0, handlers)
                        .mapToObj(i -> listener(queue).flood(cost))
                        .toList()));
    byQueue.values().forEach(each -> each.forEach(listener -> listener.gapNanos = 50_000));
    simulation.runMillis(200_000);
    double all = byQueue.values().stream().mapToDouble(HandlersTest::busyNanos).sum();
    assertThat(all).isGreaterThan(0.94 * handlers * 200e9);
    Map.of("high", 128, "medium", 16, "low", 2)
        .forEach(
            (queue, weight) ->
                assertThat(busyNanos(byQueue.get(queue)) / all)
                    .as(queue)
                    .isCloseTo(weight / 146.0, withinPercentage(5)));
  }

  @Test
  void waitingForASlowSessionWastesLittle() {
    simulation.load(RANKS + "capacity: {handlers: 1}");
    simulation.wakeDelayNanos = () -> 0;
    Listener slow = listener("high").flood(5);
    slow.gapNanos = 20_000_000;
    Listener low = listener("low").flood(5);
    simulation.runMillis(60_000);
    assertThat(busyNanos(List.of(slow, low))).isGreaterThan(0.93 * 60e9);
  }

  @Test
  void clientsOfOneImportanceGetEqualTimeHoweverManySessionsTheyHave() {
    simulation.load("capacity: {handlers: 1}");
    var many =
        IntStream.range(0, 5)
            .mapToObj(i -> new Listener(simulation, "many", "a").flood(30))
            .toList();
    var one = List.of(new Listener(simulation, "one", "b").flood(10));
    simulation.runMillis(60_000);
    assertThat(busyNanos(one)).isCloseTo(busyNanos(many), withinPercentage(5));
  }

  @Test
  void anIdleClassSavesNothingUp() {
    simulation.load(
        "{capacity: {handlers: 1}, scheduling: {weights: {high: 1, low: 1}}, policies: [{when: {queue: high}, importance: high}, {when: {queue: low}, importance: low}]}");
    Listener late = listener("high").offer(1, 10);
    Listener steady = listener("low").flood(10);
    simulation.runMillis(60_000);
    int before = steady.handled;
    late.flood(10);
    simulation.runMillis(1000);
    assertThat(steady.handled - before).isBetween(45, 52);
  }

  @Test
  void aCallAtItsLimitDoesNotBlockOthers() {
    simulation.load(
        "{capacity: {handlers: 3}, scheduling: {strategy: strict}, policies: [{when: {queue: a}, importance: high, limit: {concurrent: 2}}]}");
    var limited = IntStream.range(0, 4).mapToObj(i -> listener("a").hold()).toList();
    var free = List.of(listener("b").hold(), listener("b").hold());
    simulation.runMillis(10);
    assertThat(limited).map(Listener::isRunning).containsExactly(true, true, false, false);
    assertThat(free).map(Listener::isRunning).containsExactly(true, false);
    limited.get(0).finish();
    simulation.runMillis(10);
    assertThat(limited).map(Listener::isRunning).containsExactly(false, true, true, false);
  }

  @Test
  void eachSharerOfALimitHasItsOwnPermits() {
    simulation.load("policies: [{limit: {concurrent: 1, per: user}}]");
    var calls =
        Stream.of("ann", "ann", "bob")
            .map(user -> new Listener(simulation, user, "a").hold())
            .toList();
    assertThat(calls).map(Listener::isRunning).containsExactly(true, false, true);
  }

  @Test
  void aReloadCountsTheRunningAndJudgesTheWaitingAfresh() {
    simulation.load("capacity: {handlers: 1}");
    var calls = IntStream.range(0, 4).mapToObj(i -> listener("a").hold()).toList();
    simulation.load("capacity: {handlers: 2}");
    simulation.runMillis(10);
    assertThat(calls).filteredOn(Listener::isRunning).hasSize(2);
    simulation.enforcer.releaseAll();
    simulation.runMillis(10);
    assertThat(calls).allMatch(Listener::isRunning);
  }

  @Test
  void nothingWakesTheSchedulerWhileNobodyWaits() {
    simulation.load("capacity: {handlers: 2}");
    Listener alone = listener("a").flood(1);
    simulation.runMillis(10);
    int steps = simulation.steps;
    simulation.runMillis(1000);
    assertThat(alone.handled).isGreaterThan(800);
    assertThat(simulation.steps).isEqualTo(steps);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void underRandomLoadAndReloadsAllAreHandledAndNoLimitIsPassed(long seed) {
    var random = new Random(seed);
    String policy =
        RANKS + "  - {when: {queue: [high, low]}, limit: {concurrent: 2}}\ncapacity: {handlers: 3}";
    simulation.load(policy);
    simulation.wakeDelayNanos = () -> random.nextInt(3_000_000);
    var queues = List.of("high", "low", "medium");
    var listeners = IntStream.range(0, 12).mapToObj(i -> listener(queues.get(i / 4))).toList();
    for (int offered = 0; offered < 3000; offered++) {
      listeners.get(random.nextInt(12)).offer(1, 1 + random.nextInt(20));
      if (random.nextInt(100) == 0) {
        simulation.load(policy);
      }
      simulation.runMillis(random.nextInt(8));
      assertThat(listeners).filteredOn(Listener::isRunning).hasSizeLessThanOrEqualTo(3);
      assertThat(listeners.subList(0, 8))
          .filteredOn(Listener::isRunning)
          .hasSizeLessThanOrEqualTo(2);
    }
    simulation.runMillis(60_000);
    assertThat(listeners.stream().mapToInt(each -> each.handled).sum()).isEqualTo(3000);
  }

  private static double busyNanos(List<Listener> listeners) {
    return listeners.stream().mapToDouble(each -> (double) each.busyNanos).sum();
  }
}
