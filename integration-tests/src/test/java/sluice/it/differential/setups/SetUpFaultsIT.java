package sluice.it.differential.setups;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.Matrix;
import sluice.testbed.fault.Trap;

/**
 * On every set-up, random scenarios still deliver each message once while Sluice itself has faults
 * and its policy keeps changing. Those may change the order, so order is not checked.
 */
@Tag(Matrix.SLOW)
@Timeout(value = 24, unit = HOURS) // A run notices its own stall.
class SetUpFaultsIT {
  private static final int AT_ONCE = 24;

  @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
  @MethodSource("sluice.it.differential.setups.Selection#setUps")
  void faultsInSluiceLoseAndRepeatNothing(SetUp setUp, @TempDir Path folder) throws Exception {
    assumeTrue(Matrix.isUsualPair(), "runs on the newest brokers, with the build's Java");
    FaultyAgent agent = new FaultyAgent(folder);
    Installation installation = new Installation(setUp, agent);
    ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE);
    try {
      installation.start();
      List<Future<List<String>>> runs = new ArrayList<>();
      for (long seed : Selection.seeds(setUp)) {
        Scenario scenario = Scenarios.of(setUp, seed);
        runs.add(threads.submit(() -> faultsOf(scenario, installation.run(scenario))));
      }
      while (!runs.stream().allMatch(Future::isDone)) {
        agent.editPolicies();
        MILLISECONDS.sleep(300);
      }
      List<String> faults = new ArrayList<>();
      for (Future<List<String>> run : runs) {
        faults.addAll(run.get());
      }

      assertThat(faults).isEmpty();
      assertThat(installation.output())
          .anyMatch(line -> line.startsWith(Trap.SPRUNG))
          .anyMatch(line -> line.contains(" reloaded ("));
      assertThat(installation.output())
          .as("what reached the host's own code")
          .filteredOn(line -> line.contains("injected") && !line.contains("[sluice] "))
          .isEmpty();
    } finally {
      threads.shutdownNow();
      installation.close();
    }
  }

  private static List<String> faultsOf(Scenario scenario, Verdict verdict) {
    return verdict.faults().isEmpty()
        ? List.of()
        : List.of(String.join("\n", verdict.faults()) + "\nin " + scenario + "\n");
  }
}
