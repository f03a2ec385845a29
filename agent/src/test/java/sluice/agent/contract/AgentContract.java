package sluice.agent.contract;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.spi.dispatch.Settlement;
import sluice.testkit.WorkQueueContract;

/** The brokers' contract, checked against the real agent. */
abstract class AgentContract extends WorkQueueContract {
  static final InProcessAgent AGENT = InProcessAgent.INSTANCE;

  @TempDir static Path folder;
  private long droppedBefore;

  @BeforeAll
  static void attach() throws Exception {
    AGENT.enforce(folder, "policies: []");
  }

  @AfterAll
  static void detach() throws InterruptedException {
    AGENT.runtime.suspend();
    AGENT.runtime.stop();
  }

  @BeforeEach
  void noteDrops() {
    droppedBefore = allDropped();
  }

  @Override
  protected void enforce(String policyFile) throws Exception {
    AGENT.enforce(folder, policyFile.replace("policies: [{", "policies: [{name: tested, "));
  }

  @Override
  protected List<Settlement> settlements() {
    return AGENT.settlementsOf(queue);
  }

  @Override
  protected boolean waitsForLimit() {
    return reasonsForWaiting().stream().anyMatch(reason -> reason.startsWith("the limit of"));
  }

  @Override
  protected List<String> reasonsForWaiting() {
    return AGENT.runtime.enforcer.gates.waitStatus().stream()
        .filter(wait -> wait.address.name.equals(queue))
        .map(wait -> wait.reason)
        .toList();
  }

  @Override
  protected long dropped() {
    return allDropped() - droppedBefore;
  }

  private static long allDropped() {
    return AGENT
        .runtime
        .enforcer
        .metrics
        .policyMetrics(JvmRole.BROKER, "tested")
        .get(CounterKind.DROPPED);
  }
}
