package sluice.it.fault;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import sluice.testbed.Jvm;

class FailOpenIT {
  @Test
  @Timeout(300)
  void exceptionsInHooksAndASchedulerThatHangsLetEveryMessagePass() throws Exception {
    try (Rig rig = new Rig()) {
      rig.broker.withFlag("-XX:TieredStopAtLevel=1");
      rig.start();
      AgentFaults faults = new AgentFaults(rig);

      faults.exceptionsInHooks(20, 500);
      assertThat(faults.sprung()).hasSizeGreaterThan(10);
      faults.scheduler("hangs");
      rig.drain();

      Jvm status = Jvm.command("status", rig.broker.jvm().pid());
      assertThat(status.awaitExit()).isEqualTo(1);
      assertThat(String.join("\n", status.output())).contains("NOT working", "scheduler");
    }
  }
}
