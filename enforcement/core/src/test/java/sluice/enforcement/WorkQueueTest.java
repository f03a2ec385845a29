package sluice.enforcement;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.enforcement.SimulatedQueue.Job;
import sluice.enforcement.workqueue.QueueReport;
import sluice.spi.message.Address;
import sluice.spi.order.Rank;
import sluice.spi.order.RankAssigner;
import sluice.spi.order.SortKey;

/** Each work-queue key, through the scheduler and the gates, on a fake clock. */
class WorkQueueTest {
  private Simulation simulation;

  @AfterEach
  void nothingFailed() {
    assertThat(simulation.faults).isEmpty();
  }

  @Test
  void aTenantAtItsRateDoesNotDelayAnother() {
    SimulatedQueue queue = queue("{limit: {rate: 10/s, per: {property: tenant}}}").withWorkers(1);
    queue.send(2000, 1, "tenant", "noisy");
    simulation.every(250, () -> queue.send(1, 1, "tenant", "quiet"));
    simulation.runMillis(20_010);

    assertThat(queue.doneWith("noisy").size()).isCloseTo(200, within(2));
    assertThat(queue.doneWith("quiet")).hasSize(80).allMatch(job -> job.waitMillis() <= 2);
  }

  @Test
  void aRateOnSomeMessagesDoesNotDelayTheOthersAndSaysWhatWaits() {
    SimulatedQueue queue =
        queue("{name: slow, when: {selector: \"kind = 'export'\"}, limit: {rate: 2/s}}")
            .withWorkers(2);
    queue.send(100, 1, "kind", "export").send(500, 1, "kind", "order");
    simulation.runMillis(10_100);

    assertThat(queue.doneWith("export")).hasSize(21);
    assertThat(queue.doneWith("order")).hasSize(500).allMatch(job -> job.waitMillis() < 300);
    assertThat(simulation.enforcer.gates.waitStatus())
        .isNotEmpty()
        .allMatch(wait -> wait.reason.equals("the limit of 2/s in policy 'slow'"));
  }

  @Test
  void aReportNamesTheTenBusiestKeysWithTheirWaitAndShare() {
    SimulatedQueue queue = queue("{fair: {by: tenant, weights: {gold: 3}}}");
    queue.send(3000, 10, "tenant", "free").send(3000, 10, "tenant", "gold").withWorkers(1);
    simulation.runMillis(20_000);
    IntStream.range(0, 50).forEach(tenant -> queue.send(1, 10, "tenant", "small " + tenant));
    List<QueueReport.Key> keys = new ArrayList<>();
    simulation.enforcer.gates.reportQueues((name, report) -> keys.addAll(report.busiest));

    assertThat(keys).hasSize(10).extracting(key -> key.name).startsWith("free", "gold");
    assertThat(keys.get(0).messages).isCloseTo(2500, within(3));
    assertThat(keys.get(0).waitedNanos).isEqualTo(MILLISECONDS.toNanos(20_000));
    assertThat(keys.get(1).share).isCloseTo(0.75, within(0.01));
  }

  @Test
  void aReportNamesTheTenantsOfAFairQueueThatHasNoScheduler() {
    simulation = new Simulation("policies: [{fair: {by: tenant}}]");
    RankAssigner ranks =
        new PolicyQueueSorter(simulation.enforcer, Address.of(Address.Kind.QUEUE, "jobs"), false)
            .newRanks();
    Map<String, List<Rank>> waiting = new HashMap<>();
    for (int second = 0; second < 10; second++) {
      for (String tenant : List.of("large", "large", "small", "")) {
        Rank rank = ranks.enter(new SortKey(4, tenant, null, true, 0), MILLISECONDS.toNanos(500));
        waiting.computeIfAbsent(tenant, unused -> new ArrayList<>()).add(rank);
      }
      simulation.runMillis(1000);
    }
    waiting.get("large").subList(0, 2).forEach(ranks::leave);
    waiting.get("small").subList(4, 10).forEach(ranks::leave);
    List<QueueReport.Key> keys = new ArrayList<>();
    simulation.enforcer.gates.reportQueues((name, report) -> keys.addAll(report.busiest));

    assertThat(keys)
        .extracting(
            key -> key.name,
            key -> key.messages,
            key -> key.waitedNanos / 1_000_000,
            key -> key.share)
        .containsExactly(tuple("large", 18, 9500L, 0.25), tuple("small", 4, 10_500L, 0.75));
    // This also keeps the ranks, which the reports refer to only weakly.
    assertThat(ranks.tenantCountOf(new SortKey(4, "large", null, true, 0))).isEqualTo(18);
  }

  @Test
  void aRateIsNotSavedUpWhileTheWorkerIsBusy() {
    SimulatedQueue queue =
        queue("{when: {selector: \"kind = 'export'\"}, limit: {rate: 1/s}}").withWorkers(1);
    queue.send(2, 4000, "kind", "order").send(5, 1, "kind", "export");
    simulation.runMillis(9500);

    assertThat(queue.doneWith("export")).hasSizeBetween(2, 3);
  }

  @Test
  void twoQueuesShareOneRate() {
    SimulatedQueue one =
        queue("{when: {selector: \"kind = 'x'\"}, limit: {rate: 20/s}}").withWorkers(1);
    SimulatedQueue other = new SimulatedQueue(simulation, "other").withWorkers(1);
    one.send(1000, 1, "kind", "x");
    other.send(1000, 1, "kind", "x");
    simulation.runMillis(10_000);

    assertThat(one.done.size()).isCloseTo(100, within(5));
    assertThat(one.done.size() + other.done.size()).isCloseTo(200, within(2));
  }

  @Test
  void anEditedRateAppliesToWhatWaits() {
    String policy = "{limit: {rate: %s, per: {property: tenant}}}";
    SimulatedQueue queue = queue(policy.formatted("1/h")).withWorkers(1).send(50, 1, "tenant", "a");
    simulation.runMillis(1000);
    simulation.load("policies: [" + policy.formatted("10/s") + "]");
    simulation.runMillis(2000);

    assertThat(queue.done.size()).isCloseTo(21, within(1));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", ", limit: {in-flight: 3}", ", when: {selector: 'true'}, limit: {rate: 200/s}"})
  void weightsDivideTheDeliveriesAlsoBehindACommonLimit(String limit) {
    SimulatedQueue queue = queue("{fair: {by: tenant, weights: {gold: 3}}" + limit + "}");
    queue.send(5000, 10, "tenant", "free").send(5000, 10, "tenant", "gold").withWorkers(4);
    simulation.runMillis(10_000);

    assertThat(shareOf(queue, "gold")).isCloseTo(0.75, within(0.01));
  }

  @Test
  void sharesOfBytes() {
    SimulatedQueue queue = queue("{fair: {by: tenant, cost: bytes}}");
    queue.send(2000, 10, "tenant", "large", "bytes", "900").send(2000, 10, "tenant", "small");
    queue.withWorkers(1);
    simulation.runMillis(10_000);

    assertThat(shareOf(queue, "small")).isCloseTo(0.9, within(0.01));
  }

  @ParameterizedTest
  @CsvSource({"1, 0.5", "3, 0.75"})
  void sharesOfTimeHoldWithJobsThatDifferFiftyFold(int weight, double share) {
    SimulatedQueue queue =
        queue("{fair: {by: tenant, cost: time, weights: {fast: " + weight + "}}}");
    queue.send(2000, 500, "tenant", "slow").send(30_000, 10, "tenant", "fast").withWorkers(4);
    simulation.runMillis(60_000);

    long busyMillis = queue.workers.stream().mapToLong(worker -> worker.busyMillis).sum();
    assertThat(queue.doneWith("fast").size() * 10.0 / busyMillis).isCloseTo(share, within(0.03));
    assertThat(busyMillis).isGreaterThan(4 * 58_000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ", {limit: {in-flight: 2}}"})
  void aGuaranteeGetsItsShareAgainstMoreImportantWork(String limit) {
    SimulatedQueue queue =
        queue(
            "{when: {selector: \"kind = 'routine'\"}, guarantee: 10%},"
                + "{when: {selector: \"kind = 'urgent'\"}, importance: high}"
                + limit);
    queue.send(3000, 10, "kind", "routine").send(3000, 10, "kind", "urgent").withWorkers(2);
    simulation.runMillis(10_000);
    assertThat(shareOf(queue, "routine")).isCloseTo(0.1, within(0.005));

    simulation.runMillis(21_000);
    assertThat(queue.done).hasSize(6000);
  }

  @Test
  void anOldMessageBecomesImportant() {
    SimulatedQueue queue =
        queue(
            "{when: {older-than: 1 min}, importance: critical},"
                + "{when: {selector: \"kind = 'urgent'\"}, importance: high}");
    simulation.every(100, () -> queue.send(1, 100, "kind", "urgent"));
    queue.send(20, 100, "kind", "urgent").send(10, 100, "kind", "routine").withWorkers(1);
    simulation.runMillis(70_000);

    assertThat(queue.doneWith("routine"))
        .hasSize(10)
        .allMatch(job -> job.waitMillis() >= 60_000 && job.waitMillis() < 62_000);
  }

  @Test
  void aMessageCanOutgrowAPause() {
    SimulatedQueue queue = queue("{when: {not: {older-than: 5 s}}, pause: true}").withWorkers(1);
    queue.send(1, 1);
    simulation.runMillis(6000);

    assertThat(queue.done).singleElement().matches(job -> job.waitMillis() == 5000);
  }

  /** A broker's ages are estimates, so a later message can seem the older one. */
  @Test
  void aMessageThatSeemsOlderStaysBehindAnEarlierOne() {
    SimulatedQueue queue = queue("{when: {not: {older-than: 5 s}}, pause: true}").withWorkers(1);
    queue.send(1, 1).sendAged(6000);
    simulation.runMillis(6000);

    assertThat(queue.done).extracting(job -> job.number).containsExactly(1, 2);
  }

  @Test
  void aFederationTakesNoPlaceInALimitOnWorkInFlight() {
    SimulatedQueue queue = queue("{limit: {in-flight: 1}}");
    queue.addWorker(1000, job -> job.properties.containsValue("far")).acknowledgeLate();
    queue.addWorker(1, job -> job.properties.containsValue("near"));
    queue.send(3, 1, "kind", "far").send(3, 1, "kind", "near");
    simulation.runMillis(60_000);

    assertThat(queue.doneWith("near")).hasSize(3);
  }

  /** The newcomer passes before the scheduler has seen the reservation of the one that waits. */
  @Test
  void aMessageThatWaitsForARateGoesAfterAnotherOfItsTenantHasPassed() {
    SimulatedQueue queue =
        queue(
                "{limit: {rate: 1/s, per: {property: tenant}}}, "
                    + "{when: {selector: \"kind = 'urgent'\"}, importance: high}")
            .withWorkers(2);
    queue.send(2, 1, "tenant", "a");
    simulation.stallMillis(1100);
    queue.send(1, 1, "tenant", "a", "kind", "urgent");
    simulation.runMillis(2000);

    assertThat(queue.done).hasSize(3);
  }

  @Test
  void aPauseKeepsItsMessagesUntilItEnds() {
    SimulatedQueue queue =
        queue("{when: {selector: \"kind = 'export'\"}, pause: true}").withWorkers(1);
    queue.send(5, 1, "kind", "export").send(5, 1, "kind", "order");
    simulation.runMillis(60_000);
    assertThat(queue.done).hasSize(5).isEqualTo(queue.doneWith("order"));

    simulation.load("policies: []");
    simulation.runMillis(1100);
    assertThat(queue.doneWith("export"))
        .extracting(job -> job.number)
        .containsExactly(1, 2, 3, 4, 5);
  }

  @Test
  void oneInFlightHandlesEachKeyInOrderAndKeepsAllWorkersBusy() {
    SimulatedQueue queue =
        queue(
            "{limit: {in-flight: 1, per: {property: device}}},"
                + "{when: {selector: \"kind = 'urgent'\"}, importance: high}");
    Random random = new Random(1);
    for (int i = 0; i < 5000; i++) {
      queue.send(
          1, 10, "device", "d" + random.nextInt(50), "kind", i % 7 == 0 ? "urgent" : "usual");
    }
    queue.withWorkers(8);
    simulation.runMillis(6900);

    assertThat(queue.done).hasSize(5000);
    IntStream.range(0, 50).forEach(device -> assertOneAfterAnother(queue.doneWith("d" + device)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"{in-flight: 1, per: {property: device}}", "{in-flight: 4}"})
  void workersThatAcknowledgeInBatchesDoNotDeadlock(String limit) {
    SimulatedQueue queue = queue("{limit: " + limit + "}").send(220, 1, "device", "only");
    queue.addWorker(10, job -> true);
    queue.addWorker(10, job -> true);
    simulation.runMillis(60_000);

    assertThat(queue.started).hasSize(220);
    if (limit.contains("device")) {
      assertOneAfterAnother(queue.started);
    }
  }

  @Test
  void aFailingJobWaitsLongerEachTimeWhileOthersGoOn() {
    SimulatedQueue queue =
        queue("{retry: {delay: 1 s, multiplier: 2, max-delay: 5 s}}").withWorkers(1);
    queue.fails = job -> job.number == 1;
    queue.send(1, 0);
    simulation.every(100, () -> queue.send(1, 0));
    simulation.runMillis(20_000);

    assertThat(queue.dead.get(0).startsMillis)
        .containsExactly(0L, 1000L, 3000L, 7000L, 12_000L, 17_000L);
    assertThat(queue.done).hasSize(200).allMatch(job -> job.waitMillis() == 0);
  }

  @Test
  void anEditOfThePolicyDoesNotLengthenARetrysWait() {
    SimulatedQueue queue = queue("{retry: {delay: 10 s}}").withWorkers(1);
    queue.fails = job -> job.startsMillis.size() == 1;
    queue.send(1, 0);
    simulation.runMillis(6000);
    simulation.load("policies: [{retry: {delay: 10 s}, fair: {by: tenant}}]");
    simulation.runMillis(6000);

    assertThat(queue.done.get(0).startsMillis).containsExactly(0L, 10_000L);
  }

  @Test
  void aKeysLaterMessagesWaitForItsRetry() {
    SimulatedQueue queue =
        queue("{retry: {delay: 1 s}, limit: {in-flight: 1, per: {property: device}}}")
            .withWorkers(2);
    queue.fails = job -> job.number == 1 && job.startsMillis.size() < 3;
    queue.send(3, 1, "device", "a").send(3, 1, "device", "b");
    simulation.runMillis(5000);

    assertThat(queue.done).extracting(job -> job.number).containsExactly(4, 5, 6, 1, 2, 3);
  }

  @ParameterizedTest
  @CsvSource({"2000, 5, 4", "2000, 4000, 1", "2, 5, 2", "4, 5, 1"})
  void anOutageMakesNoDeadLettersAndWorkResumes(int jobs, long failMillis, int workers) {
    SimulatedQueue queue = queue("{breaker: true}").withWorkers(workers).send(1000, 1);
    simulation.runMillis(2000);
    queue.fails = job -> true;
    queue.send(jobs, failMillis);
    simulation.runMillis(600_000);
    assertThat(queue.dead).isEmpty();
    int tries = queue.started.size();
    simulation.runMillis(60_000);
    assertThat(queue.started.size() - tries).isBetween(10, 61);

    queue.fails = job -> false;
    simulation.runMillis(2100 + failMillis);
    assertThat(queue.done.size()).isGreaterThan(1000);
    simulation.runMillis(5000 + jobs * failMillis);
    assertThat(queue.done).hasSize(1000 + jobs);
  }

  @Test
  void badJobsAmongGoodOnesStillBecomeDeadLettersUnderABreaker() {
    SimulatedQueue queue = queue("{breaker: true}").withWorkers(2);
    queue.fails = job -> job.properties.containsKey("bad");
    simulation.every(50, () -> queue.send(1, 1));
    simulation.runMillis(1000);
    queue.send(5, 1, "bad", "yes");
    simulation.runMillis(30_000);

    assertThat(queue.dead)
        .hasSize(5)
        .allMatch(job -> job.startsMillis.size() == SimulatedQueue.ATTEMPTS);
    assertThat(queue.done).allMatch(job -> job.waitMillis() < 10);
  }

  @Test
  void badJobsCannotKeepABreakerOpenAgainstGoodOnes() {
    SimulatedQueue queue = queue("{breaker: true}").withWorkers(1);
    queue.fails = job -> job.properties.containsKey("bad");
    queue.send(10, 1, "bad", "yes");
    simulation.runMillis(60_000);
    queue.send(1, 1);
    simulation.runMillis(4100);

    assertThat(queue.done).hasSize(1);
  }

  @Test
  void aBreakerProbesWhileOtherMessagesKeepTheWorkersBusy() {
    SimulatedQueue queue =
        queue("{when: {selector: \"kind = 'guarded'\"}, breaker: true, importance: high}")
            .withWorkers(1);
    queue.fails = job -> job.properties.containsKey("kind");
    queue.send(3, 1, "kind", "guarded").send(10_000, 10);
    simulation.runMillis(30_000);
    queue.fails = job -> false;
    simulation.runMillis(5000);

    assertThat(queue.doneWith("guarded")).hasSize(3);
  }

  @Test
  void aQuietPeriodEndsWithTheLastChangeOrAfterTenPeriods() {
    SimulatedQueue queue =
        queue("{when: {queue: jobs}, replace: {by: id, quiet: 2 s}}").withWorkers(1);
    queue.send(1, 0, "id", "busy").send(1, 0, "id", "twice").send(1, 0, "other", "none");
    simulation.every(1000, () -> queue.send(1, 0, "id", "busy"));
    simulation.after(MILLISECONDS.toNanos(1500), () -> queue.send(1, 0, "id", "twice"));
    simulation.runMillis(21_000);

    assertThat(queue.doneWith("none").get(0).waitMillis()).isZero();
    assertThat(queue.doneWith("twice").get(0).waitMillis()).isEqualTo(3500);
    assertThat(queue.doneWith("busy").get(0).waitMillis()).isEqualTo(20_000);
  }

  @ParameterizedTest
  @ValueSource(ints = {3000, 10_000})
  void anUrgentJobWaitsForTwoLongJobsAtMostFromTheStart(int millis) {
    SimulatedQueue queue = queue("{when: {selector: \"kind = 'urgent'\"}, importance: high}");
    queue.send(100, millis).withWorkers(2);
    simulation.runMillis(millis - 100);
    queue.send(1, millis, "kind", "urgent");
    simulation.runMillis(3L * millis);

    assertThat(queue.doneWith("urgent"))
        .singleElement()
        .matches(job -> job.waitMillis() <= 2L * millis);
  }

  @Test
  void aFirstBatchFillsWithinTwentySecondsAndTheNextConsumersMuchSooner() {
    SimulatedQueue queue = queue("{fair: {by: tenant}}").send(100, 0);
    queue.addWorker(100, job -> job.number <= 100);
    simulation.runMillis(20_000);
    assertThat(queue.done).hasSize(100);

    queue.send(100, 0).addWorker(100, job -> true);
    simulation.runMillis(2500);
    assertThat(queue.done).hasSize(200);
  }

  private SimulatedQueue queue(String policies) {
    simulation = new Simulation("policies: [" + policies + "]");
    return new SimulatedQueue(simulation, "jobs");
  }

  private static double shareOf(SimulatedQueue queue, String value) {
    return (double) queue.doneWith(value).size() / queue.done.size();
  }

  private static void assertOneAfterAnother(List<Job> jobs) {
    for (int i = 1; i < jobs.size(); i++) {
      assertThat(jobs.get(i).number).isGreaterThan(jobs.get(i - 1).number);
      assertThat(jobs.get(i).startedNanos).isGreaterThanOrEqualTo(jobs.get(i - 1).endedNanos);
    }
  }
}
