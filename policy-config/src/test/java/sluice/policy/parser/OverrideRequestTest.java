package sluice.policy.parser;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.policy.parser.OverrideRequest.Action.OVERRIDE;
import static sluice.policy.parser.OverrideRequest.Action.PAUSE;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.policy.Fixtures;
import sluice.policy.model.Mode;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.EffectiveSettings;

class OverrideRequestTest {
  private static EffectiveSettings under(String file, OverrideRequest... requests) {
    List<Policy> policies =
        IntStream.range(0, requests.length).mapToObj(i -> requests[i].toPolicy(i)).toList();
    return Fixtures.effectiveSettings(Fixtures.read(file).overriddenBy(policies), "ann", "news");
  }

  private static OverrideRequest override(String key, String value) {
    return new OverrideRequest(OVERRIDE, Map.of("topic", "news", key, value, "for", "1h"));
  }

  @Test
  void itBeatsAnyPolicyOfTheFileAndTheLaterOneWins() {
    String file =
        "policies: [{when: {topic: news, user: ann}, precedence: 2147483647, importance: 9, pause: false},"
            + " {when: {operation: publish}, importance: 8}]";

    assertThat(under(file, override("importance", "low")).importance).isEqualTo(1);
    assertThat(under(file, override("importance", "7"), override("importance", "2")).importance)
        .isEqualTo(2);
    assertThat(under(file, new OverrideRequest(PAUSE, Map.of("topic", "*", "for", "1s"))).pausedBy)
        .isNotNull();
  }

  @Test
  void aRateReplacesTheFilesRatesAndLeavesItsInFlightLimits() {
    EffectiveSettings settings =
        under(
            "policies: [{name: a, limit: {rate: 1/h}}, {name: b, limit: {rate: 1/h, in-flight: 1}}]",
            override("rate", "1MB/s"));

    assertThat(settings.limitedBy)
        .map(policy -> policy.name)
        .containsExactly("(override topic news)", "b");
    assertThat(settings.limitedBy).flatMap(settings::ratesOf).singleElement().hasToString("1 MB/s");
  }

  @Test
  void anObservedFileStaysObserved() {
    PolicySnapshot file =
        Fixtures.read(
                "{mode: observe, capacity: {dispatch: 1 B/s}, links: {a: {dispatch: 1 B/s}}, subscribers: {max: 0}, policies: {pause: true}}")
            .overriddenBy(List.of(override("rate", "5/s").toPolicy(0)));

    assertThat(file.enforced).isTrue();
    assertThat(file.mode).isEqualTo(Mode.OBSERVE);
    assertThat(file.policies).singleElement().matches(policy -> policy.overrides);
    assertThat(file.capacity.dispatch).isNull();
    assertThat(file.links.get(0).dispatch).isNull();
    assertThat(file.caps).isEmpty();
    assertThat(file.withObserved().capacity.dispatch).isNotNull();
    assertThat(file.withObserved().policies).hasSize(2);
  }

  @Test
  void itReachesAnotherJvmUnchangedAndItsTextStaysText() {
    OverrideRequest request =
        new OverrideRequest(
            PAUSE, Map.of("queue", "${PATH}", "selector", "kind = 'a}, b: c'", "for", "30min"));
    OverrideRequest arrived = OverrideRequest.decode(request.encode());

    assertThat(arrived).hasToString("the pause of queue '${PATH}' (selector kind = 'a}, b: c')");
    assertThat(arrived.durationNanos).isEqualTo(MINUTES.toNanos(30));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          PAUSE,for,1h                            | give a queue or a topic
          PAUSE,queue,a                           | say for how long
          PAUSE,queue,a,topic,b,for,1h            | not both
          PAUSE,queue,a,for,721h                  | to 720 h
          PAUSE,queue,a,for,1h,selector,a =       | selector
          PAUSE,queue,a,for,1h,rate,1/s           | takes no
          OVERRIDE,queue,a,for,1h                 | give a rate or an importance
          OVERRIDE,queue,a,for,1h,rate,fast       | 220/s
          OVERRIDE,queue,a,for,1h,importance,hihg | did you mean
          """)
  void aMistakeIsRefusedWithAdvice(String words, String advice) {
    assertThatThrownBy(() -> OverrideRequest.decode(words.replace(',', '\t')))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(advice);
  }
}
