package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import sluice.enforcement.SimulatedQueue.Job;

/** Random mixes of the work-queue keys, with failures, selectors and edits of the policy. */
class WorkQueuePropertiesTest {
  private static final List<String> POLICIES =
      List.of(
          "{limit: {rate: 40/s, per: {property: tenant}}}",
          "{when: {selector: \"kind = 'k0'\"}, limit: {rate: 25/s}}",
          "{limit: {rate: 150/s}}",
          "{when: {selector: \"kind = 'k1'\"}, importance: high}",
          "{when: {selector: \"kind = 'k2'\"}, importance: low, guarantee: 20%}",
          "{when: {older-than: 700 ms}, importance: critical}",
          "{when: {selector: \"kind = 'k3'\", not: {older-than: 2 s}}, pause: true}",
          "{fair: {by: tenant, weights: {t0: 5}, cost: time}}",
          "{fair: {by: device, cost: bytes}}",
          "{limit: {in-flight: 3}}",
          "{limit: {in-flight: 2, per: {property: tenant}}}",
          "{retry: {delay: 50 ms}}",
          "{breaker: {probe: 100 ms}}",
          "{when: {queue: jobs}, replace: {by: tenant, quiet: 200 ms}}");

  private static final String SERIAL = "{limit: {in-flight: 1, per: {property: device}}}";

  @Test
  void everyJobEndsOnceAndInItsOrderAndNoMemoryIsKept() {
    for (int seed = 0; seed < Integer.getInteger("sluice.seeds", 300); seed++) {
      run(seed);
    }
  }

  private static void run(int seed) {
    Random random = new Random(seed);
    boolean serial = random.nextInt(3) == 0;
    boolean selective = !serial && random.nextInt(3) == 0;
    boolean failing = random.nextBoolean();
    Simulation simulation = new Simulation(policy(random, serial));
    long usedAtFirst = simulation.enforcer.memory.used();
    SimulatedQueue queue = new SimulatedQueue(simulation, "jobs");
    queue.fails = job -> failing && job.startsMillis.size() < 3 && random.nextInt(5) == 0;
    for (int i = 0; i < 4; i++) {
      int own = i;
      queue.addWorker(
          1, job -> !selective || job.number % 4 == own || (job.number % 3 == 0 && own == 0));
    }
    int jobs = 200;
    for (int i = 0; i < jobs; i++) {
      queue.send(
          1,
          random.nextInt(20),
          "tenant",
          "t" + random.nextInt(3),
          "kind",
          "k" + random.nextInt(5),
          "device",
          "d" + random.nextInt(8),
          !serial && random.nextInt(3) == 0 ? "JMSXGroupID" : "none",
          "g" + random.nextInt(3));
      simulation.runMillis(random.nextInt(10) == 0 ? random.nextInt(100) : 0);
      if (random.nextInt(100) == 0) {
        simulation.load(policy(random, serial));
      }
    }
    simulation.runMillis(60_000);

    String run = "seed " + seed;
    assertThat(simulation.faults).as(run).isEmpty();
    assertThat(queue.done).as(run).hasSize(jobs).doesNotHaveDuplicates();
    assertThat(queue.scheduler.holdsSome()).as(run).isFalse();
    simulation.load("policies: []"); // Ends the leases of the rate limiters.
    assertThat(simulation.enforcer.memory.used()).as(run).isEqualTo(usedAtFirst);
    for (int i = 0; serial && i < 8; i++) {
      assertThat(queue.doneWith("d" + i)).as(run).extracting(job -> job.number).isSorted();
    }
    for (int i = 0; !selective && i < 3; i++) {
      String group = "g" + i;
      assertThat(
              queue.dispatched.stream()
                  .distinct()
                  .filter(job -> group.equals(job.field("JMSXGroupID"))))
          .as(run)
          .extracting((Job job) -> job.number)
          .isSorted();
    }
  }

  private static String policy(Random random, boolean serial) {
    List<String> chosen =
        new ArrayList<>(List.of(serial ? SERIAL : "{pause: false, precedence: -1}"));
    POLICIES.stream().filter(policy -> random.nextInt(3) == 0).forEach(chosen::add);
    return "policies: " + chosen;
  }
}
