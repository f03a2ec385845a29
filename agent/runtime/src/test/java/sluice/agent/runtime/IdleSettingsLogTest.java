package sluice.agent.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import sluice.enforcement.Enforcer;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.support.IdleSettings;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;

class IdleSettingsLogTest {
  @RegisterExtension final StandardError logged = new StandardError();

  private final AgentLog log = new AgentLog();
  private final IdleSettingsLog idle =
      new IdleSettingsLog(
          new IdleSettings(new Enforcer("", () -> 0, () -> {}, Runnable::run, log)), log);
  private long nowNanos;

  private void loadAndWait(String yaml, int seconds) {
    log.health.started(JvmRole.BROKER, "a broker");
    log.health.loaded(
        PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(yaml.getBytes(UTF_8))), "");
    for (int i = 0; i < seconds; i++) {
      idle.step(nowNanos += SECONDS.toNanos(1));
    }
  }

  @Test
  void aFindingIsLoggedOnceThoughTheFileIsReloaded() {
    loadAndWait("policies: [{limit: {concurrent: 1}}]", 9);
    assertThat(logged.lines()).isEmpty();

    loadAndWait("policies: [{limit: {concurrent: 2}}]", 60);
    loadAndWait("\npolicies: [{limit: {concurrent: 3}}]", 60);
    assertThat(logged.lines())
        .singleElement()
        .asString()
        .contains("'concurrent'", "has no effect here");
  }

  @Test
  void aPolicyWithNoNearNameIsNamedAfterTenMinutes() {
    loadAndWait("policies: [{name: rare, importance: 9}]", 590);
    assertThat(logged.lines()).isEmpty();

    loadAndWait("policies: [{name: rare, importance: 9}]", 3600);
    assertThat(logged.lines())
        .containsExactly("[sluice] in ten minutes, no message has matched 'rare' (qos.yaml:1)");
  }
}
