package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collection;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.support.IdleSettings;

class IdleSettingsTest {
  private final Simulation sim = new Simulation("mode: off");
  private final IdleSettings idle = new IdleSettings(sim.enforcer);

  private void load(String yaml) {
    sim.load(yaml);
    PolicyUsage.of(sim.enforcer).follow(sim.enforcer.snapshot());
  }

  private Collection<String> findings(JvmRole... sides) {
    return idle.find(sim.enforcer.snapshot(), Set.of(sides)).values();
  }

  @Test
  void aSettingIsNamedOnlyWhileItsHostIsAbsent() {
    load("policies: [{name: a, limit: {concurrent: 1}}, {name: b, window: 1}]");

    assertThat(findings(JvmRole.BROKER))
        .singleElement()
        .asString()
        .startsWith("'concurrent' in 'a' (qos.yaml:1) has no effect here");
    assertThat(findings(JvmRole.APPLICATION))
        .singleElement()
        .asString()
        .startsWith("'window' in 'b'");
    assertThat(findings(JvmRole.BROKER, JvmRole.APPLICATION)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          topic: site.north.alrams        | the nearest name in use is 'site.north.alarms'
          topic: [other, Site.>]          | the nearest name in use is 'site.north.alarms'
          topic: stie/+/alarms            | the nearest name in use is 'site.north.alarms'
          topic: site/nort/alarms         | the nearest name in use is 'site.north.alarms'
          queue: site.north.alarms        | 'site.north.alarms' is a topic, not a queue
          topic: site.>, user: dispatchr  | the nearest name in use is 'dispatcher'
          """)
  void aPolicyThatMatchesNothingGetsTheNearestName(String when, String advice) {
    load("policies: [{name: a, when: {" + when + "}, importance: high}]");
    assertThat(findings(JvmRole.BROKER)).isEmpty();
    sim.subscribe("dispatcher", "site.north.alarms").send(10);

    assertThat(findings(JvmRole.BROKER))
        .containsExactly("'a' (qos.yaml:1) has matched no message; " + advice);
  }

  @ParameterizedTest
  @ValueSource(strings = {"topic: billing", "topic: news, selector: urgent"})
  void noNameIsOfferedWhereNoneIsNearOrTheNameIsRight(String when) {
    load("policies: [{when: {" + when + "}, importance: high}]");
    sim.subscribe("ann", "news").send(10);

    assertThat(findings(JvmRole.BROKER)).isEmpty();
    assertThat(idle.unmatched(sim.enforcer.snapshot())).hasSize(1);
  }

  @Test
  void aMatchOutlastsAReloadButNotAnEditOfTheWhen() {
    load("policies: [{name: a, when: {topic: news}, pause: true}]");
    sim.subscribe("ann", "news").send(10);
    load("policies: [{name: a, when: {topic: news}, importance: 1}]");
    assertThat(idle.unmatched(sim.enforcer.snapshot())).isEmpty();

    load("policies: [{name: a, when: {topic: nesw}, importance: 1}]");
    assertThat(idle.unmatched(sim.enforcer.snapshot())).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "fair: {by: tenant}",
        "fair: {by: tenant}, mode: observe",
        "limit: {rate: 1000/s, per: {property: tenant}}"
      })
  void aPropertyIsNamedUntilSomeMessageCarriesIt(String setting) {
    load("policies: [{name: a, " + setting + "}]");
    var subscriber = sim.subscribe("ann", "news");
    assertThat(findings(JvmRole.BROKER)).isEmpty();

    subscriber.send(10, Map.of("Tenant", "x"));
    assertThat(findings(JvmRole.BROKER))
        .singleElement()
        .asString()
        .contains("'a'", "the property 'tenant'");

    subscriber.send(10, Map.of("tenant", "x")).send(10);
    assertThat(findings(JvmRole.BROKER)).isEmpty();
  }
}
