package sluice.policy.resolve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.policy.Fixtures.read;
import static sluice.policy.Fixtures.topic;
import static sluice.policy.Fixtures.user;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.policy.Fixtures.Sample;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

/** What a publication carries to its dispatch, and how far one line's messages can differ. */
class PublicationTest {
  private static EffectiveSettings at(
      Operation operation, PolicySnapshot snapshot, MessageView message) {
    return new PolicyResolver(
            snapshot,
            "",
            operation,
            user(operation == Operation.PUBLISH ? "boss" : "crew"),
            topic("t"))
        .effectiveSettings(message);
  }

  private static Sample fromBoss(boolean persistent) {
    return new Sample(Map.of(), 100, 4, persistent, user("boss"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {modifiers: {archive: -1, match: 1}}                                                            | 4 | 3 | 5
      {importance: high, modifiers: {archive: 1}}                                                     | 7 | 8 | 7
      {importance: 9, modifiers: {archive: 1, match: 1}}                                              | 9 | 9 | 9
      {importance: 0, modifiers: {archive: -1, match: -1}}                                            | 0 | 0 | 0
      {when: {operation: publish, user: boss}, importance: high, modifiers: {match: -1}}              | 7 | 7 | 6
      {when: {user: crew}, modifiers: {match: 1}}                                                     | 4 | 4 | 4
      {modifiers: {match: 1}}, {when: {operation: subscribe}, importance: low}                        | 4 | 4 | 1
      {modifiers: {match: 1}}, {when: {topic: t}, modifiers: {archive: 1}}                            | 4 | 5 | 4
      """)
  void modifiersShiftStoringAndDispatchingAgainstPublishing(
      String policies, int published, int archived, int dispatched) {
    PolicySnapshot snapshot = read("policies: [" + policies + "]");

    assertThat(
            List.of(
                at(Operation.PUBLISH, snapshot, fromBoss(false)),
                at(Operation.PUBLISH, snapshot, fromBoss(true)),
                at(Operation.SUBSCRIBE, snapshot, fromBoss(false))))
        .extracting(effectiveSettings -> effectiveSettings.importance)
        .containsExactly(published, archived, dispatched);
  }

  @Test
  void anIncludedFileCannotShiftPastItsCap() {
    PolicySnapshot snapshot =
        read(
            Map.of(
                "qos.yaml",
                "include: [{path: team.yaml, max-importance: medium}]",
                "team.yaml",
                "policies: [{modifiers: {archive: 1, match: 1}}]"));

    assertThat(
            List.of(
                at(Operation.PUBLISH, snapshot, fromBoss(true)),
                at(Operation.SUBSCRIBE, snapshot, fromBoss(true))))
        .allMatch(effectiveSettings -> effectiveSettings.importance == 4);
  }

  /** Brokers store these codes with their messages. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      importance: 0                           |  3 | 0
      importance: 9                           | 30 | 9
      importance: 7, modifiers: {match: -1}   | 26 | 6
      modifiers: {match: 1}                   |  1 | 5
      modifiers: {match: -1}                  |  2 | 3
      """)
  void aStoredCodeStandsInForAProducerThatIsNoLongerKnown(
      String settings, int code, int importance) {
    PolicySnapshot snapshot =
        read("policies: [{when: {operation: publish, user: boss}, " + settings + "}]");
    MessageView stored = StoredMessages.withCode(code);

    assertThat(at(Operation.PUBLISH, snapshot, fromBoss(false)).published.code()).isEqualTo(code);
    assertThat(at(Operation.SUBSCRIBE, snapshot, stored).importance).isEqualTo(importance);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {when: {topic: t}, importance: high}                                               | false
      {when: {topic: other, selector: urgent}, importance: high}                         | false
      {when: {user: other, selector: urgent}, importance: high}                          | false
      {when: {selector: urgent}, importance: high}, {importance: 1, precedence: 1}       | false
      {when: {operation: publish, topic: t}, importance: high}                           | false
      {when: {operation: publish, topic: other, user: boss}, importance: high}           | false
      {when: {selector: urgent}, importance: high}                                       | true
      {when: {larger-than: 1 KB}, importance: low}                                       | true
      {importance: jms-priority}                                                         | true
      {fair: {by: tenant}}                                                               | true
      {when: {operation: publish, user: boss}, importance: high}                         | true
      {when: {operation: archive}, importance: high}                                     | true
      {when: {user: boss}, modifiers: {match: 1}}                                        | true
      """)
  void aLineNeedsSortingOnlyIfItsMessagesCanDiffer(String policies, boolean needsSorting) {
    assertThat(
            new PolicyResolver(
                    read("policies: [" + policies + "]"),
                    "",
                    Operation.SUBSCRIBE,
                    user("crew"),
                    topic("t"))
                .sortRequirements()
                .needsSorting())
        .isEqualTo(needsSorting);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      policies: [{fair: tenant}]                                               | fair: {by: tenant}
      policies: [{fair: {by: a}, when: {operation: publish}}]                  | make it subscribe
      policies: [{window: 1, when: {operation: query}}]                        | make it subscribe
      policies: [{window: -1}]                                                 | auto, off or a number
      policies: [{window: 1.5}]                                                | whole number
      policies: [{window: {patience: 0 s}}]                                    | from 10 ms
      policies: [{modifiers: {match: 2}}]                                      | from -1 to 1
      policies: [{modifiers: {}}]                                              | needs 'archive' or 'match'
      policies: [{modifiers: {match: 1}, when: {operation: subscribe}}]        | make it publish
      capacity: {ingress: auto}                                                | give 'ingress' a rate
      {capacity: {ingress: 1 KB/s}, policies: [{when: {operation: publish}, guarantee: 2 KB/s}]} | more than capacity.ingress
      """)
  void aSettingThatCannotActIsRefused(String file, String cause) {
    assertThatThrownBy(() -> read(file))
        .hasMessageStartingWith("qos.yaml:1: ")
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      AUTO | auto
      false | off
      Off | off
      "12" | 12
      {Messages: 3, patience: 1min} | 3
      {patience: 30 s} | auto
      """)
  void aWindowReadsAsPeopleWriteIt(String written, String read) {
    assertThat(read("policies: [{window: " + written + "}]").policies.get(0).window)
        .hasToString(read);
  }
}
