package sluice.it.fault;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import sluice.testbed.Broker;
import sluice.testbed.fault.Trap;

/** Faults inside Sluice. No client may notice any of them. */
final class AgentFaults {
  private final Rig rig;
  private final Broker broker;

  AgentFaults(Rig rig) {
    this.rig = rig;
    this.broker = rig.broker;
  }

  void exceptionsInHooks(int oneIn, int messages) throws Exception {
    int seen = broker.jvm().output().size();
    int failures = clientFailures();
    broker.set(Trap.HOOKS, oneIn);
    rig.awaitTraffic(messages);
    broker.set(Trap.HOOKS, 0);
    assertThat(clientFailures()).as(Rig.lines(rig.workload.clients())).isEqualTo(failures);
    assertThat(outputFrom(seen))
        .as("what reached the broker's own code")
        .noneMatch(line -> line.contains("injected") && !line.contains("[sluice] "));
  }

  /** The places that have thrown, in all the broker's lives. */
  Set<String> sprung() {
    Set<String> places = new TreeSet<>();
    rig.output().stream()
        .filter(line -> line.startsWith(Trap.SPRUNG))
        .forEach(line -> places.add(line.substring(Trap.SPRUNG.length())));
    return places;
  }

  /**
   * The file is written ten times a second. Sluice waits for it to be still, so afterwards its
   * watcher is sped up until it takes every edit.
   */
  void reloads(int count) throws Exception {
    for (int speed : List.of(1, 40)) {
      int seen = broker.jvm().output().size();
      broker.set(Trap.WATCHER, speed);
      for (int i = 0; i < count; i++) {
        Files.writeString(
            broker.policyFile(),
            i % 10 == 5
                ? "mode: off"
                : i % 10 == 7
                    ? "policies: ["
                    : Rig.policy(1000 + i + " KB/s", "3 MB/s", 5 + i % 4));
        MILLISECONDS.sleep(100);
      }
      assertThat(
              speed == 1
                  || outputFrom(seen).stream().anyMatch(line -> line.contains(" reloaded (")))
          .isTrue();
    }
    broker.set(Trap.WATCHER, 1);
    broker.reload(Rig.USUAL);
  }

  /** The scheduler fails under rates so low that it is busy, and must come back by itself. */
  void scheduler(String how) throws Exception {
    broker.reload(Rig.policy("5 KB/s", "5 KB/s", 7));
    int seen = broker.jvm().output().size();
    broker.set(Trap.SCHEDULER, how);
    assertThat(broker.jvm().awaitLine("fault in the scheduler", seen))
        .contains(how.equals("dies") ? "has died" : how.equals("hangs") ? "has hung" : "injected");
    broker.jvm().awaitLine("the scheduler has restarted", seen);
    broker.reload(Rig.USUAL);
    rig.awaitTraffic(1000);
    assertThat(outputFrom(seen))
        .filteredOn(line -> line.contains("fault in the scheduler"))
        .hasSize(1);
  }

  private int clientFailures() {
    return rig.workload.clients().stream().mapToInt(Client::failures).sum();
  }

  private List<String> outputFrom(int line) {
    List<String> output = broker.jvm().output();
    return output.subList(line, output.size());
  }
}
