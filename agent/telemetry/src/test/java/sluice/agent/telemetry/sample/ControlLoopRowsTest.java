package sluice.agent.telemetry.sample;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import sluice.enforcement.Enforcer;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;

class ControlLoopRowsTest {
  @Test
  void aDeclaredPolicyHasTheImportanceThatItGives() {
    String file =
        """
        policies:
          - {name: alerts, when: {topic: a}, importance: critical}
          - {name: tried, when: {topic: b}, importance: low, mode: observe}
          - {name: limited, when: {topic: c}, limit: {rate: 5/s}}
        """;
    AgentHealth health = new AgentHealth(() -> 0);
    health.loaded(
        PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(file.getBytes(UTF_8))),
        "loaded");
    Enforcer enforcer =
        new Enforcer("node", () -> 0, () -> {}, Runnable::run, (where, fault) -> {});

    assertThat(new Sampler(enforcer, health, () -> "node").status().all(RowKind.DECLARED))
        .map(row -> row.name() + "=" + row.text("level"))
        .containsExactlyInAnyOrder("alerts=9", "tried=1", "limited=");
  }
}
