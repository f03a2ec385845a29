package sluice.controller.condition;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import sluice.controller.sensor.Sensor;
import sluice.policy.model.Metric;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;

class ConditionEvaluatorTest {
  private static final String POLICY =
      """
      conditions:
        busy: {metric: cpu, above: 80%, hold: 10 s}
        full: {metric: heap, above: 80%}
        night: {during: 22:00-06:00, zone: UTC}
      policies:
        - {when: {condition: [busy, full, night]}, importance: low}
      """;

  private final Map<Metric.Kind, Sensor> sensors =
      new EnumMap<>(Map.of(Metric.Kind.CPU, now -> 0, Metric.Kind.HEAP, now -> 0));
  private final List<PolicySnapshot> enforced = new ArrayList<>();
  private final List<String> lines = new ArrayList<>();
  private Instant start = Instant.parse("2030-01-01T12:00:00Z");
  private long nowNanos = -1_000_000_000;
  private final ConditionEvaluator evaluator =
      new ConditionEvaluator(
          metric -> now -> sensors.get(metric.kind).read(now),
          () -> nowNanos,
          () -> start.plusNanos(nowNanos),
          enforced::add,
          lines::add);

  private boolean load(String yaml) {
    return evaluator.adopt(
        PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(yaml.getBytes(UTF_8))));
  }

  private Set<String> holdingAfter(long millis) {
    long end = nowNanos + MILLISECONDS.toNanos(millis);
    while (nowNanos < end) {
      nowNanos += Math.min(evaluator.step(), end - nowNanos);
    }
    return enforced.get(enforced.size() - 1).holding;
  }

  @Test
  void aConditionHoldsFromTheCrossingUntilItsHoldAfterTheEnd() {
    load(POLICY);
    assertThat(holdingAfter(5000)).isEmpty();
    sensors.put(Metric.Kind.CPU, now -> 0.93);
    assertThat(holdingAfter(500)).containsExactly("busy");
    sensors.put(Metric.Kind.CPU, now -> 0.1);
    assertThat(holdingAfter(10_000)).containsExactly("busy");
    assertThat(holdingAfter(500)).isEmpty();
    assertThat(lines)
        .containsExactly(
            "condition 'busy' holds: cpu is 93%", "condition 'busy' has ended: cpu is 10%");
  }

  @Test
  void aHoldStopsFlappingAndWithoutOneTheLogStaysShort() {
    load(POLICY);
    Sensor flapping = now -> now / 1_000_000_000 % 2 == 0 ? 1 : 0;
    sensors.put(Metric.Kind.CPU, flapping);
    holdingAfter(60_000);
    assertThat(enforced).hasSize(2);
    sensors.put(Metric.Kind.HEAP, flapping);
    holdingAfter(600_000);
    assertThat(enforced).hasSizeGreaterThan(500);
    assertThat(lines).hasSize(11).last().asString().contains("longer 'hold'");
  }

  @Test
  void conditionsThatChangeAtOneLookChangeInOneStep() {
    load(POLICY);
    sensors.replaceAll((kind, old) -> now -> 1);
    holdingAfter(5000);
    assertThat(enforced)
        .map(snapshot -> snapshot.holding)
        .containsExactly(Set.of(), Set.of("busy", "full"));
  }

  @Test
  void hoursCountBeforeTheFirstMessageAndEndOnTime() {
    start = Instant.parse("2030-01-01T05:59:01Z");
    load(POLICY);
    assertThat(holdingAfter(0)).containsExactly("night");
    assertThat(holdingAfter(59_900)).containsExactly("night");
    assertThat(holdingAfter(1000)).isEmpty();
  }

  @Test
  void anEditKeepsTheStateOfAConditionThatItLeavesAlone() {
    load(POLICY);
    sensors.replaceAll((kind, old) -> now -> 0.85);
    holdingAfter(500);
    load(POLICY.replace("heap, above: 80%", "heap, above: 90%").replace("10 s", "20 s"));
    assertThat(holdingAfter(0)).containsExactly("busy");
    sensors.replaceAll((kind, old) -> now -> 0);
    assertThat(holdingAfter(15_000)).containsExactly("busy");
  }

  @Test
  void whatCannotBeReadIsNotMetAndIsSaidOnce() {
    load(POLICY);
    sensors.replaceAll((kind, old) -> now -> 1);
    holdingAfter(500);
    lines.clear();
    sensors.put(
        Metric.Kind.HEAP,
        now -> {
          throw new IOException("gone");
        });
    assertThat(holdingAfter(60_000)).containsExactly("busy");
    assertThat(lines)
        .containsExactly(
            "condition 'full' cannot be read, and is not met until it can: gone",
            "condition 'full' has ended");
  }

  @Test
  void aSlowReadingUndoesNeitherAnEditNorAClose() {
    load(POLICY);
    sensors.put(
        Metric.Kind.CPU,
        now -> {
          load("mode: off");
          return 1;
        });
    holdingAfter(500);
    assertThat(enforced).map(snapshot -> snapshot.enforced).containsExactly(true, false);

    load(POLICY);
    sensors.put(
        Metric.Kind.CPU,
        now -> {
          evaluator.close();
          return 1;
        });
    holdingAfter(500);
    assertThat(enforced).hasSize(3);
  }

  @Test
  void nothingIsReadForAFileThatUsesNoCondition() {
    sensors.clear();
    assertThat(load(POLICY + "mode: off")).isFalse();
    assertThat(load(POLICY.replace("condition: [busy, full, night]", "user: a"))).isFalse();
    assertThat(evaluator.step()).isEqualTo(Long.MAX_VALUE);
    assertThat(lines).isEmpty();
  }
}
