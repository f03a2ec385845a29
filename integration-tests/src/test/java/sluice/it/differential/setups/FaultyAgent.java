package sluice.it.differential.setups;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import sluice.it.fault.Sabotage;
import sluice.testbed.fault.Trap;

/**
 * A copy of the agent in which hooks throw now and then, the scheduler fails once, and every edit
 * of the policy file is taken up at once.
 */
final class FaultyAgent implements Agent {
  private static final int ONE_CALL_IN = Integer.getInteger("sluice.faults.rarity", 50);

  private final Path jar;
  private final Map<Path, String> policies = new ConcurrentHashMap<>();
  private int edits;

  FaultyAgent(Path folder) throws IOException {
    jar = folder.resolve("agent.jar");
    new Sabotage(jar);
  }

  @Override
  public List<String> install(Path file, String policy) throws IOException {
    policies.put(Files.writeString(file, policy), policy);
    return List.of(
        "-javaagent:" + jar + "=" + file,
        "-D" + Trap.HOOKS + "=" + ONE_CALL_IN,
        "-D" + Trap.SCHEDULER + "=throws",
        "-D" + Trap.WATCHER + "=40");
  }

  @Override
  public Order order() {
    return Order.ANY;
  }

  /** Gives each JVM other rates and importances, a broken file, or {@code mode: off}. */
  void editPolicies() throws IOException {
    edits++;
    for (Map.Entry<Path, String> each : policies.entrySet()) {
      Files.writeString(each.getKey(), edited(each.getValue()));
    }
  }

  private String edited(String policy) {
    return switch (edits % 10) {
      case 5 -> "mode: off";
      case 7 -> "policies: [";
      default ->
          policy
              .replace("1500 KB/s", 1500 + edits % 10 + " KB/s")
              .replace("importance: low", edits % 3 == 0 ? "importance: 8" : "importance: low");
    };
  }
}
