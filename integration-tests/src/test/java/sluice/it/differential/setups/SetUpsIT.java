package sluice.it.differential.setups;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.Matrix;
import sluice.testbed.Threads;

/**
 * Random scenarios deliver the same with and without the agent, on networks and clusters, other
 * stores, shipped configurations and special destinations.
 */
@Timeout(value = 24, unit = HOURS) // A run notices its own stall.
class SetUpsIT {
  /** Those that run without {@code -Pfull}. */
  private static final Set<SetUp> USUAL =
      Set.of(SetUp.CLASSIC_SINGLE, SetUp.CLASSIC_AUDITED_DUPLEX, SetUp.ARTEMIS_CLUSTER);

  private static final int AT_ONCE = 24;

  /** Scenarios leave their destinations behind, so brokers are replaced after this many. */
  private static final int PER_INSTALLATION = 250;

  /** Fewer scenarios need not show any overtaking. */
  private static final int ENOUGH_TO_OVERTAKE = 50;

  private static final int LINES_SHOWN = 100;

  private final ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE);
  private final Map<Long, List<String>> failures = new TreeMap<>();
  private final Set<Long> failedOnStock = new TreeSet<>();
  private long sent;
  private long overtaken;

  @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
  @MethodSource("usual")
  void usualSetUpsDeliverWhatTheyDoWithoutTheAgent(SetUp setUp) throws Exception {
    check(setUp);
  }

  @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
  @MethodSource("others")
  @Tag(Matrix.SLOW)
  void otherSetUpsDeliverWhatTheyDoWithoutTheAgent(SetUp setUp) throws Exception {
    check(setUp);
  }

  @AfterEach
  void stopThreads() {
    threads.shutdownNow();
  }

  static Stream<SetUp> usual() {
    return Selection.setUps().filter(USUAL::contains);
  }

  static Stream<SetUp> others() {
    return Selection.setUps().filter(setUp -> !USUAL.contains(setUp));
  }

  private void check(SetUp setUp) throws Exception {
    long startNanos = System.nanoTime();
    List<Long> seeds = Selection.seeds(setUp);
    for (int from = 0; from < seeds.size(); from += PER_INSTALLATION) {
      compare(setUp, seeds.subList(from, Math.min(from + PER_INSTALLATION, seeds.size())));
    }
    System.out.printf(
        "%s on %s: %d programs, %d messages, %d overtaken, %d s; failed on stock %s, with Sluice %s%n",
        setUp,
        Matrix.kind(),
        seeds.size(),
        sent,
        overtaken,
        NANOSECONDS.toSeconds(System.nanoTime() - startNanos),
        failedOnStock,
        failures.keySet());

    assertThat(failures).as("%s; -Dsluice.seeds=N runs one seed", setUp).isEmpty();
    // A broker has rare races of its own. More than that would mean that the rules are wrong.
    assertThat(failedOnStock).hasSizeLessThanOrEqualTo(2 + seeds.size() / 50);
    if (seeds.size() >= ENOUGH_TO_OVERTAKE && setUp.keepsOrder() && !setUp.isSpring()) {
      assertThat(overtaken).as("messages that Sluice let others pass").isPositive();
    }
  }

  private void compare(SetUp setUp, List<Long> seeds) throws Exception {
    Installation stock = new Installation(setUp, Agent.NONE);
    Installation managed = new Installation(setUp, Agent.PACKAGED);
    try {
      inParallel(Stream.of(stock::start, managed::start));
      inParallel(
          seeds.stream()
              .map(seed -> Scenarios.of(setUp, seed))
              .map(scenario -> () -> record(scenario, stock.run(scenario), managed.run(scenario))));

      if (!failedOnStock.isEmpty() || !failures.isEmpty()) {
        printStart("stock", stock.output());
        printStart("with Sluice", managed.output());
      }
      assertThat(managed.output()).anyMatch(line -> line.matches(".*\\[sluice].* loaded \\(.*"));
      assertThat(managed.output()).filteredOn(line -> line.contains(" fault in")).isEmpty();
    } finally {
      try {
        stock.close();
      } finally {
        managed.close();
      }
    }
  }

  private static void printStart(String side, List<String> output) {
    output.stream()
        .filter(line -> !line.matches("host: .*|.*(EOFException|FailoverTransport - .*)|\\sat .*"))
        .limit(LINES_SHOWN)
        .forEach(line -> System.out.println("  " + side + "> " + line));
  }

  private void inParallel(Stream<Threads.Work> work) throws Exception {
    List<Callable<Void>> tasks = new ArrayList<>();
    work.forEach(
        each ->
            tasks.add(
                () -> {
                  each.run();
                  return null;
                }));
    for (Future<Void> task : threads.invokeAll(tasks)) {
      task.get();
    }
  }

  private synchronized void record(Scenario scenario, Verdict without, Verdict with) {
    sent += scenario.letters().count();
    overtaken += with.overtaken();
    List<String> faults = new ArrayList<>();
    for (String fault : without.faults()) {
      faults.add("stock, " + fault);
      failedOnStock.add(scenario.seed());
    }
    for (String fault : with.faults()) {
      faults.add("with Sluice, " + fault);
    }
    // Sluice promises the stock broker's order, so none where the same program shows it has none.
    if (!with.faults().isEmpty() && !(with.breaksOnlyOrder() && without.breaksOnlyOrder())) {
      failures.put(scenario.seed(), faults);
    }
    if (!faults.isEmpty()) {
      System.out.println("Failed: " + scenario + "\n" + String.join("\n", faults));
    }
  }
}
