package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.policy.parser.OverrideRequest;

class OverriddenFileTest {
  private static void override(Simulation sim, String rate) {
    OverrideRequest request =
        new OverrideRequest(
            OverrideRequest.Action.OVERRIDE, Map.of("topic", "a", "rate", rate, "for", "1h"));
    sim.enforcer.apply(sim.enforcer.snapshot().overriddenBy(List.of(request.toPolicy(0))));
  }

  @Test
  void anOverrideRaisesTheRateOfItsOwnTrafficAlone() {
    var sim = new Simulation("policies: [{limit: {rate: 10/s, per: destination}}]");
    var raised = sim.subscribe("ann", "a").flood(10);
    var other = sim.subscribe("bob", "b").flood(10);
    override(sim, "100/s");
    sim.runMillis(10_000);

    assertThat(raised.messages).isBetween(900, 1010);
    assertThat(other.messages).isBetween(95, 105);
  }

  @Test
  void underAnObservedFileOnlyTheOverrideActsAndTheRestIsStillPredicted() {
    var sim =
        new Simulation("{mode: observe, capacity: {dispatch: 1 KB/s}, policies: {name: all}}");
    override(sim, "1/h");
    var held = sim.subscribe("ann", "a");
    var free = sim.subscribe("bob", "b");
    for (int i = 0; i < 10; i++) {
      held.send(1000);
      free.send(1000);
    }
    sim.runMillis(20_000);

    assertThat(held.messages).isEqualTo(1);
    assertThat(free.messages).isEqualTo(10);
    assertThat(
            sim.enforcer.metrics.policyMetrics(JvmRole.BROKER, "all").get(CounterKind.WOULD_DELAY))
        .isGreaterThanOrEqualTo(9);
  }
}
