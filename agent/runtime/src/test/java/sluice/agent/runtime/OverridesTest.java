package sluice.agent.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import sluice.enforcement.metrics.JvmRole;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.OverrideRequest;
import sluice.policy.parser.PolicyReader;

class OverridesTest {
  @RegisterExtension final StandardError logged = new StandardError();

  private final AgentLog log = new AgentLog();
  private final Map<Long, FutureTask<?>> timers = new HashMap<>();
  private final Overrides overrides =
      new Overrides(
          log,
          (millis, action) ->
              timers.computeIfAbsent(millis, unused -> new FutureTask<>(action, null)),
          snapshot -> List.of());
  private PolicySnapshot inForce = PolicySnapshot.OFF;

  private void load(String yaml) {
    overrides.apply(
        PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(yaml.getBytes(UTF_8))),
        snapshot -> inForce = snapshot);
  }

  private String ask(String words) {
    return overrides.handle(
        OverrideRequest.decode(words.replace(' ', '\t')), "asked for by a test");
  }

  private List<String> enforced() {
    return inForce.policies.stream().map(policy -> policy.name).toList();
  }

  private void startBroker() {
    log.health.started(JvmRole.BROKER, "a broker");
    load("policies: [{name: old}]");
  }

  @Test
  void aPauseOutlastsReloadsAndEndsByItself() {
    startBroker();
    assertThat(ask("PAUSE queue jobs for 30min"))
        .startsWith("the pause of queue 'jobs' is in force until ");
    load("{mode: observe, policies: [{name: new}]}");
    assertThat(enforced()).containsExactly("(pause queue jobs)");
    assertThat(log.health.overrides()).hasSize(1);

    timers.get(MINUTES.toMillis(30)).run();

    assertThat(inForce.enforced).isFalse();
    assertThat(log.health.overrides()).isEmpty();
    assertThat(logged.lines())
        .satisfiesExactly(
            line -> assertThat(line).contains("is in force until", "asked for by a test"),
            line ->
                assertThat(line)
                    .endsWith("the pause of queue 'jobs' has ended, since its time is up"));
  }

  @Test
  void aPauseThatFailsToEndIsEndedLater() {
    startBroker();
    ask("PAUSE queue jobs for 5s");
    overrides.applyBy(
        snapshot -> {
          throw new OutOfMemoryError();
        });
    timers.get(5000L).run();
    overrides.applyBy(snapshot -> inForce = snapshot);

    timers.get(1000L).run();

    assertThat(enforced()).containsExactly("old");
  }

  @Test
  void theSameRequestAgainMovesItsEnd() {
    startBroker();
    ask("PAUSE queue jobs for 1s");
    ask("PAUSE queue jobs for 2s");

    assertThat(timers.get(1000L).isCancelled()).isTrue();
    assertThat(enforced()).containsExactly("old", "(pause queue jobs)");
  }

  @Test
  void resumeEndsThoseOfOneDestinationOrAll() {
    startBroker();
    ask("PAUSE queue jobs selector urgent for 1s");
    ask("OVERRIDE queue jobs rate 1/s for 2s");
    ask("PAUSE topic jobs for 3s");

    assertThat(ask("RESUME queue job"))
        .startsWith("nothing to end at queue 'job'; still in force: ");
    assertThat(ask("RESUME queue jobs"))
        .endsWith("(rate 1/s); still in force: the pause of topic 'jobs'");
    assertThat(ask("RESUME")).isEqualTo("ended the pause of topic 'jobs'");
    assertThat(enforced()).containsExactly("old");
    assertThat(timers.values()).allMatch(FutureTask::isCancelled);
  }

  @Test
  void modeOffAndADetachEndAllForGood() {
    startBroker();
    ask("PAUSE queue jobs for 1s");
    load("mode: off");
    assertThatThrownBy(() -> ask("PAUSE queue jobs for 2s")).hasMessageContaining("'mode: off'");
    load("policies: []");
    assertThat(enforced()).isEmpty();

    ask("PAUSE queue jobs for 3s");
    overrides.detach();
    assertThatThrownBy(() -> ask("PAUSE queue jobs for 4s"))
        .hasMessageContaining("no policy file is in force");
    load("policies: []");
    assertThat(enforced()).isEmpty();
    assertThat(timers.values()).hasSize(2).allMatch(FutureTask::isCancelled);
  }

  @Test
  void anApplicationTakesAnOverrideButNoPause() {
    log.health.started(JvmRole.APPLICATION, "a JMS client");
    load("policies: []");

    assertThatThrownBy(() -> ask("PAUSE queue jobs for 1s"))
        .hasMessageContaining("only a broker can pause");
    assertThat(ask("OVERRIDE queue jobs rate 1/s for 1s")).contains("is in force");
  }

  @Test
  void theirNumberIsBounded() {
    startBroker();
    IntStream.range(0, 100).forEach(i -> ask("PAUSE queue q" + i + " for 1s"));

    assertThatThrownBy(() -> ask("PAUSE queue more for 1s"))
        .hasMessageContaining("resume some first");
    assertThat(ask("PAUSE queue q0 for 2s")).contains("is in force");
  }
}
