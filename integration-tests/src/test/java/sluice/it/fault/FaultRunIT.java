package sluice.it.fault;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.Matrix;
import sluice.testbed.Threads;
import sluice.testbed.fault.Trap;

/**
 * One fault after another under a steady load. After each, all that was sent must arrive. The
 * broker crashes only in the first half, so that a leak can show in the second.
 */
@Tag(Matrix.SLOW)
class FaultRunIT {
  private static final long DURATION_MINUTES = Long.getLong("sluice.faults.minutes", 0);
  private static final double MESSAGES_PER_MINUTE = 1e6 / 30;
  private static final List<String> SCHEDULER_ENDS = List.of("dies", "hangs", "throws");
  private static final List<Integer> RARITIES = List.of(20, 3, 100);
  private static final long HEAP_SLACK_BYTES = 8 << 20;

  private final long startNanos = System.nanoTime();
  private final Map<String, Integer> counts = new TreeMap<>();
  private int rounds;
  private Rig rig;
  private AgentFaults inside;
  private ConnectionFaults connections;
  private MachineFaults machine;

  @Test
  void noMessageIsLostCorruptedOrRepeated() throws Exception {
    try (Rig opened = new Rig()) {
      rig = opened;
      if (DURATION_MINUTES == 0) {
        rig.broker.forShortLife();
      }
      inside = new AgentFaults(rig);
      connections = new ConnectionFaults(rig);
      machine = new MachineFaults(rig);
      rig.start();
      do {
        surviveMishaps();
        survive("kill -9", rig::crash);
        String end = SCHEDULER_ENDS.get((rounds - 1) % SCHEDULER_ENDS.size());
        survive("the scheduler " + end, () -> inside.scheduler(end));
        survive("kill -9", rig::crash);
      } while (!hasCome(0.5));
      List<Long> heaps = new ArrayList<>();
      while (!hasCome(1)) {
        surviveMishaps();
        rig.drain();
        heaps.add(rig.broker.heapInUse());
        rig.resume();
      }
      rig.drain();
      report(heaps);

      assertThat(heaps).allMatch(heap -> heap < heaps.get(0) + HEAP_SLACK_BYTES);
      assertThat(rig.output()).noneMatch(line -> line.contains("duplicate from store"));
      assertThat(rig.output())
          .filteredOn(line -> line.contains(" fault in"))
          .allMatch(line -> line.matches(".*(injected|its thread has).*"));
    }
  }

  /** A slow machine goes on for longer, until it has sent as many. */
  private boolean hasCome(double part) {
    return System.nanoTime() - startNanos >= part * MINUTES.toNanos(DURATION_MINUTES)
        && rig.workload.sent() >= part * DURATION_MINUTES * MESSAGES_PER_MINUTE;
  }

  private void surviveMishaps() throws Exception {
    survive(
        "exceptions in hooks",
        () -> inside.exceptionsInHooks(RARITIES.get(rounds % RARITIES.size()), 1000));
    // In every other round, hooks go on failing now and then during all that follows.
    rig.broker.set(Trap.HOOKS, rounds % 2 * 1000);
    survive("cut connections", connections::cutConnections);
    survive("a consumer that never acknowledges", connections::consumerThatNeverAcknowledges);
    survive("reloads", () -> inside.reloads(30));
    survive("half-open connections", connections::halfOpenConnections);
    survive("a full report disk", machine::fullReportDisk);
    survive("memory and store limits", machine::memoryAndStoreLimits);
    survive("a jumping clock", machine::clockJumps);
    rig.broker.set(Trap.HOOKS, 0);
    rounds++;
  }

  private void survive(String fault, Threads.Work work) throws Exception {
    rig.survive(fault, work);
    counts.merge(fault, 1, Integer::sum);
  }

  private void report(List<Long> heaps) {
    Set<String> untried = new TreeSet<>(rig.sabotage.places);
    untried.removeAll(inside.sprung());
    untried.removeIf(place -> place.startsWith(Matrix.kind().isArtemis() ? "classic" : "artemis"));
    System.out.printf(
        "%s: %,d persistent messages in %d s%n%s%n%s%nreloads applied: %d%nheap when empty, KB: %s%nthrown in %d places; not reached: %s%n",
        Matrix.kind(),
        rig.workload.sent(),
        NANOSECONDS.toSeconds(System.nanoTime() - startNanos),
        Rig.lines(rig.workload.accounts()),
        counts,
        rig.output().stream().filter(line -> line.contains(" reloaded (")).count(),
        heaps.stream().map(heap -> heap / 1000).toList(),
        inside.sprung().size(),
        untried);
  }
}
