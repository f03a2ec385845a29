package sluice.controller.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.controller.loop.Plant.Subscriber;

/** {@code dispatch: auto} on a simulated link. */
class PacingLoopTest {
  private static final String RANKS = "policies: [{when: {topic: alerts}, importance: critical}]\n";

  private final Plant plant = new Plant(RANKS + "capacity: {dispatch: auto}");

  @AfterEach
  void nothingWentWrong() {
    assertThat(plant.faults).isEmpty();
  }

  private List<Subscriber> crowd(int size, String topic, double perSecond, int bytes) {
    return IntStream.range(0, size)
        .mapToObj(i -> plant.subscribe(topic + i, topic).offered(perSecond, bytes))
        .toList();
  }

  /** Their bytes a second over the next ten seconds. */
  private double throughput(List<Subscriber> subscribers) {
    subscribers.forEach(Subscriber::takeBytes);
    plant.run(10);
    return (double) subscribers.stream().mapToLong(Subscriber::takeBytes).sum() / 10;
  }

  private void assertHolds(List<Subscriber> bulk, Subscriber alerts, double worstQueue) {
    alerts.takeLatencies();
    assertThat(throughput(bulk) / plant.link.rate).isBetween(0.85, 1.01);
    assertThat(alerts.takeLatencies())
        .hasSizeGreaterThan(40)
        .allMatch(
            seconds -> seconds < plant.link.roundTrip / 2 + 16_000 / plant.link.rate + worstQueue);
  }

  @ParameterizedTest(name = "round trip {0} s, noise {1} s")
  @CsvSource({"0.001, 0.0005, 10, 0.04", "0.05, 0.002, 10, 0.06", "0.6, 0.002, 30, 0.2"})
  void findsTheRateAndFollowsItDownAndUp(
      double roundTrip, double noise, int settling, double worstQueue) {
    plant.link.roundTrip = roundTrip;
    plant.link.noise = noise;
    List<Subscriber> bulk = crowd(15, "bulk", 40, 16_000);
    Subscriber alerts = plant.subscribe("a", "alerts").offered(5, 1000);
    for (double rate : new double[] {1e6, 333e3, 1e6, 3e6}) {
      plant.link.rate = rate;
      plant.run(settling);
      assertHolds(bulk, alerts, worstQueue);
      assertThat(plant.enforcer.dispatchRate("")).isCloseTo(rate, withinPercentage(20));
    }
    assertThat(plant.decisions)
        .anySatisfy(
            decision -> assertThat(decision.inputs).containsKeys("queue-ms", "delivered-bytes/s"));
  }

  @ParameterizedTest
  @ValueSource(ints = {1600, 10_000, 32_000})
  void whatAShaperPassesAtOnceIsNotTakenForItsRate(int burstBytes) {
    plant.link.burstBytes = burstBytes;
    plant.link.roundTrip = 0.0002;
    plant.link.noise = 0.0001;
    List<Subscriber> bulk = crowd(15, "bulk", 40, 16_000);
    List<Subscriber> alerts = crowd(15, "alerts", 5, 1000);
    plant.run(10);
    alerts.forEach(Subscriber::takeLatencies);
    plant.decisions.clear();

    plant.run(50);

    assertThat(throughput(bulk)).isGreaterThan(0.78e6);
    assertThat(alerts.get(0).takeLatencies())
        .hasSizeGreaterThan(250)
        .allMatch(seconds -> seconds < 0.1);
    assertThat(plant.decisions).noneMatch(decision -> decision.reason.contains("slow consumers"));
  }

  @Test
  void lateAcknowledgementsAtTheStartDoNotConfirmARateThatHasQueued() {
    for (int seed = 0; seed < 60; seed++) {
      Plant cold = new Plant(RANKS + "capacity: {dispatch: auto}");
      cold.random.setSeed(seed * 7919L + 13);
      cold.link.rate = 956e3;
      cold.link.roundTrip = 0.0005;
      cold.link.burstBytes = 1600;
      cold.link.coldAcknowledgements = 60;
      List<Subscriber> alerts =
          IntStream.range(0, 15).mapToObj(i -> cold.subscribe("u" + i, "alerts")).toList();
      List<Subscriber> bulk =
          IntStream.range(0, 15).mapToObj(i -> cold.subscribe("u" + i, "bulk")).toList();
      for (int burst = 0; burst < 3; burst++) {
        alerts.forEach(each -> each.offerOne(1200));
        bulk.forEach(each -> each.offerOne(16_200));
        cold.run(0.6);
      }
      alerts.get(0).takeLatencies();

      alerts.forEach(each -> each.offered(5, 1200));
      bulk.forEach(each -> each.offered(40, 16_200));
      cold.run(4);

      assertThat(alerts.get(0).takeLatencies())
          .as("seed %d", seed)
          .hasSizeGreaterThan(15)
          .filteredOn(seconds -> seconds > 0.1)
          .hasSizeLessThan(3);
    }
  }

  @Test
  void aLongerRouteIsNoQueue() {
    List<Subscriber> bulk = crowd(15, "bulk", 40, 16_000);
    plant.run(10);
    plant.link.roundTrip = 0.1;
    plant.run(5);
    assertThat(throughput(bulk)).isGreaterThan(0.8e6);
  }

  @Test
  void aSlowConsumerIsNotASlowLink() {
    Subscriber slow = plant.subscribe("slow", "jobs").offered(100, 1000);
    slow.work = 0.1;
    plant.run(10);
    assertThat(throughput(List.of(slow))).as("alone, it is kept busy").isGreaterThan(9700);
    List<Subscriber> bulk = crowd(5, "bulk", 40, 16_000);
    plant.run(8);
    assertThat(throughput(bulk)).isGreaterThan(0.8e6);
  }

  @Test
  void manySlowConsumersAreKeptBusy() {
    List<Subscriber> workers = crowd(10, "jobs", 100, 1000);
    workers.forEach(worker -> worker.work = 0.02 + 0.01 * workers.indexOf(worker));
    plant.run(10);
    assertThat(throughput(workers))
        .isGreaterThan(0.95 * workers.stream().mapToDouble(worker -> 1000 / worker.work).sum());
  }

  @ParameterizedTest
  @CsvSource({"1, 50", "5, 50", "5, 900"})
  void lateAcknowledgementsAreNotASlowLink(int consumers, int batch) {
    List<Subscriber> batching = crowd(consumers, "bulk", 1500, 1000);
    batching.forEach(each -> each.batch = batch);
    plant.run(20);
    assertThat(throughput(batching)).isGreaterThan(0.8e6);
  }

  @Test
  void withoutAcknowledgementsNothingIsHeldBack() {
    Subscriber mute = plant.subscribe("mute", "bulk").offered(50, 16_000);
    mute.acknowledges = false;
    plant.run(2);
    mute.takeLatencies();
    plant.run(2);
    assertThat(mute.takeLatencies()).hasSizeGreaterThan(90).allMatch(seconds -> seconds < 0.02);
  }

  @Test
  void eachLinkHasItsOwnRateAndKeepsItOverAnEdit() {
    String links =
        "capacity: {dispatch: auto}\nlinks: {thin: {when: {user: far*}, dispatch: auto}, wide: {dispatch: auto}}\n";
    plant.load(links);
    Plant.Link thin = new Plant.Link();
    thin.rate = 50e3;
    List<Subscriber> far = crowd(3, "far", 100, 1000);
    far.forEach(each -> each.link = thin);
    crowd(3, "near", 1000, 1000);
    plant.run(10);
    plant.load(links + RANKS);
    assertThat(plant.enforcer.dispatchRate("thin")).isCloseTo(50e3, withinPercentage(20));
    assertThat(plant.enforcer.dispatchRate("wide")).isCloseTo(1e6, withinPercentage(20));
  }

  @Test
  void lightTrafficTeachesNoRateThatWouldFloodTheLink() {
    List<Subscriber> bursts = crowd(15, "bulk", 1, 16_000);
    Subscriber alerts = plant.subscribe("a", "alerts").offered(47, 100);
    plant.run(20);
    alerts.takeLatencies();
    assertThat(throughput(bursts)).isCloseTo(240e3, withinPercentage(10));
    assertThat(alerts.takeLatencies()).allMatch(seconds -> seconds < 0.1);
  }

  @Test
  void itSleepsWhileNothingFlowsAndWakesWithTheNextMessage() {
    Subscriber first = plant.subscribe("a", "bulk").offered(10, 1000);
    plant.run(1);
    first.publishing = false;
    plant.run(5);
    int steps = plant.regulatorSteps;
    plant.run(60);
    assertThat(plant.regulatorSteps).isEqualTo(steps);
    List<Subscriber> bulk = crowd(5, "bulk", 40, 16_000);
    plant.run(5);
    assertThat(throughput(bulk)).isGreaterThan(0.85e6);
  }

  @Test
  void aFaultOpensThePipe() {
    plant.listener =
        decision -> {
          throw new IllegalStateException();
        };
    plant.link.rate = 1e8;
    List<Subscriber> bulk = crowd(5, "bulk", 100, 16_000);
    plant.run(1);
    assertThat(throughput(bulk)).isGreaterThan(7.9e6);
    assertThat(plant.faults).hasSize(1);
    plant.faults.clear();
  }

  @Test
  void aQueueThatOutlastsARoundIsNotTakenForSilence() {
    List<Subscriber> bulk = crowd(4, "bulk", 100, 4000);
    Subscriber alerts = plant.subscribe("a", "alerts").offered(5, 100);
    plant.run(5);
    plant.link.rate = 50e3;
    plant.decisions.clear();
    plant.run(120);

    assertThat(plant.decisions)
        .noneMatch(decision -> decision.reason.contains("no acknowledgement"));
    assertHolds(bulk, alerts, 0.1);
  }

  @ParameterizedTest
  @CsvSource({"1, 15", "1, 100", "2, 15", "2, 100"})
  void whatSlowConsumersTaughtDoesNotHoldOthersBack(int consumers, int offered) {
    crowd(consumers, "jobs", offered, 1000).forEach(each -> each.work = 0.1);
    plant.run(300);
    List<Subscriber> bulk = crowd(5, "bulk", 40, 16_000);
    plant.run(10);
    assertThat(throughput(bulk)).isGreaterThan(0.8e6);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aHugeFirstMessageDoesNotHoldTheNextForMinutes(boolean acknowledged) {
    plant.link.rate = 1e8;
    Subscriber first = plant.subscribe("a", "bulk").offered(1, 20_000_000);
    first.acknowledges = acknowledged;
    plant.run(1.5);
    first.publishing = false;
    plant.run(5);
    Subscriber next = plant.subscribe("b", "bulk").offered(1, 1000);
    plant.run(2);
    assertThat(next.takeLatencies()).isNotEmpty();
  }

  @Test
  void aStreamOfNewcomersDoesNotHideAQueue() {
    Subscriber alerts = plant.subscribe("a", "alerts").offered(1, 100);
    plant.link.rate = 1e7;
    List<Subscriber> present = List.of();
    for (int step = 0; step < 1500; step++) {
      plant.link.rate = step < 250 ? 1e7 : 1e6;
      present.forEach(Subscriber::leave);
      present = crowd(5, "visitor" + step, 200, 2000);
      plant.run(0.02);
      if (step == 1000) {
        alerts.takeLatencies();
      }
    }
    assertThat(alerts.takeLatencies()).hasSizeGreaterThan(8).allMatch(seconds -> seconds < 0.1);
  }
}
