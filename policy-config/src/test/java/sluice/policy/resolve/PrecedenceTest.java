package sluice.policy.resolve;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.policy.Fixtures.effectiveSettings;
import static sluice.policy.Fixtures.read;
import static sluice.policy.Fixtures.topic;
import static sluice.policy.Fixtures.user;

import java.util.Map;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.policy.Fixtures.Sample;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

class PrecedenceTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          importance: 1, precedence: 1                                 | importance: 9, when: {destination: gps.debug, user: crew-1}
          importance: 1, when: {destination: gps.*, group: crews}      | importance: 9, when: {destination: gps.debug}
          importance: 1, when: {destination: gps.debug.>}              | importance: 9, when: {destination: gps.>}
          importance: 1, when: {type: both}                            | importance: 9, when: {destination: gps.debug}
          importance: 1, when: {user: c*}                              | importance: 9, when: {destination: ">", user: "*"}
          importance: 1, when: {destination: gps.d*}                   | importance: 9, when: {destination: [gps.*, very.long.other.name]}
          importance: 1, when: {destination: '/gps\\.deb.*/'}          | importance: 9, when: {destination: gps.>}
          importance: 9, when: {destination: gps.*}                    | importance: 1, when: {destination: gps.>}
          importance: 5                                                | importance: jms-priority
          importance: 1                                                | importance: 9, precedence: -1
          importance: 1                                                | importance: 9, precedence: 5, mode: off
          """)
  void theWinnerWinsInEitherOrder(String winner, String loser) {
    String head =
        "groups: {crews: crew-*}\ntypes: {both: {destination: gps.>, group: crews}}\npolicies:\n";
    String first = "- {name: winner, " + winner + "}\n";
    String second = "- {" + loser + "}\n";

    assertThat(
            effectiveSettings(read(head + first + second), "crew-1", "gps.debug")
                .importanceFrom
                .name)
        .isEqualTo("winner");
    assertThat(
            effectiveSettings(read(head + second + first), "crew-1", "gps.debug")
                .importanceFrom
                .name)
        .isEqualTo("winner");
  }

  @Test
  void eachSettingIsResolvedByItselfAndEveryLimitApplies() {
    var settings =
        effectiveSettings(
            read(
                """
                policies:
                  - {name: ranks, when: {destination: a, user: u}, importance: high, limit: {rate: 5/s}}
                  - {name: earlier, guarantee: 1 KB/s, limit: {rate: 9/s}}
                  - {name: later, guarantee: 2 KB/s}
                """),
            "u",
            "a");

    assertThat(settings.importance).isEqualTo(7);
    assertThat(settings.guaranteedBy.name).isEqualTo("later");
    assertThat(settings.limitedBy)
        .extracting(policy -> policy.name)
        .containsExactly("ranks", "earlier");
  }

  @Test
  void anIncludedFileActsInsideItsScopeUnderItsCeilingAndBelowTheMainFile() {
    var snapshot =
        read(
            Map.of(
                "qos.yaml",
                """
                policies: [{when: {user: boss}, importance: low}]
                include: [{path: teams/maps.yaml, scope: {destination: maps.>}, max-importance: 5}]
                """,
                "teams/maps.yaml",
                "policies: [{importance: critical, precedence: 100, limit: {rate: 1/s}}]"));

    assertThat(effectiveSettings(snapshot, "u", "maps.a").importance).isEqualTo(5);
    assertThat(effectiveSettings(snapshot, "boss", "maps.a").importance).isEqualTo(1);
    assertThat(effectiveSettings(snapshot, "boss", "maps.a").limitedBy).hasSize(1);
    assertThat(effectiveSettings(snapshot, "u", "other").matched).isEmpty();
  }

  @Test
  void anImportanceGivenAtPublicationCountsAtDispatchUnlessASubscribePolicySetsOne() {
    var snapshot =
        read(
            """
            policies:
              - {when: {operation: publish, user: analyst}, importance: high}
              - {when: {operation: archive, user: vault}, importance: 2}
              - {when: {operation: subscribe, user: intern}, importance: low}
              - {when: {user: crew, topic: t}, importance: 5}
            """);
    var crew = new PolicyResolver(snapshot, "", Operation.SUBSCRIBE, user("crew"), topic("t"));
    var intern = new PolicyResolver(snapshot, "", Operation.SUBSCRIBE, user("intern"), topic("t"));
    BiFunction<String, Boolean, Sample> from =
        (name, persistent) -> new Sample(Map.of(), 1, 4, persistent, user(name));

    assertThat(crew.effectiveSettings(from.apply("analyst", false)).importance).isEqualTo(7);
    assertThat(crew.effectiveSettings(from.apply("vault", true)).importance).isEqualTo(2);
    assertThat(crew.effectiveSettings(from.apply("vault", false)).importance).isEqualTo(5);
    assertThat(intern.effectiveSettings(from.apply("analyst", false)).importance).isEqualTo(1);
  }

  @Test
  void withoutAnOperationALimitIsForSubscribersButImportanceIsForAll() {
    var snapshot =
        read(
            "policies: [{importance: jms-priority, limit: {rate: 1/s}}, {name: browsing, when:"
                + " {operation: query}, limit: {rate: 2/s}}]");
    var browser =
        new PolicyResolver(snapshot, "", Operation.QUERY, user("u"), topic("t"))
            .effectiveSettings(new Sample(Map.of(), 1, 8, false, Client.UNKNOWN));

    assertThat(browser.importance).isEqualTo(8);
    assertThat(browser.limitedBy).extracting(policy -> policy.name).containsExactly("browsing");
  }

  @Test
  void modeOffOverridesEveryPolicy() {
    assertThat(
            effectiveSettings(
                    read("mode: off\npolicies: [{importance: 9, mode: enforce}]"), "u", "t")
                .importance)
        .isEqualTo(4);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {when: {topic: a}, importance: 1}, {when: {topic: a}, importance: 2}                       | can never win its importance
          {when: {topic: a.b.*}, importance: 9}, {when: {destination: a.>}, importance: 2, precedence: 1} | can never win its importance
          {when: {topic: a.b, not: {topic: a.>}}, importance: 9}                                     | excludes all
          {when: {topic: a}}                                                                         | has no setting
          {name: x, importance: 1}, {name: x, when: {user: u}, importance: 2}                        | same name
          {when: {topic: a.b}, importance: 1}, {when: {topic: a.>}, importance: 2}                   |
          {when: {topic: a.>}, importance: 1}, {when: {topic: a.*}, importance: 2, precedence: 1}    |
          """)
  void aReviewWarnsOnlyOfWhatCanHaveNoEffect(String policies, String warning) {
    var warnings =
        PolicyLinter.of(read("capacity: {dispatch: 1 MB/s}\npolicies: [" + policies + "]"));

    assertThat(warnings)
        .hasSize(warning == null ? 0 : 1)
        .allMatch(each -> each.message.contains(warning) && each.location.line == 2);
  }

  @Test
  void aReviewNoticesThatNothingIsScarceAndAShadowedLink() {
    assertThat(
            PolicyLinter.of(
                read("links: {all: {}, later: {when: {user: u}}}\npolicies: [{importance: high}]")))
        .extracting(warning -> warning.message)
        .satisfiesExactly(
            message -> assertThat(message).contains("link can never match"),
            message -> assertThat(message).contains("no destination waits"));
  }
}
