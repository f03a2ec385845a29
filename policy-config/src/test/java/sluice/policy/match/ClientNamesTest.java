package sluice.policy.match;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.policy.Fixtures;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.NameSyntax;
import sluice.spi.message.Operation;

/**
 * Each address is given as its broker has it, and also as a client would name it to {@code
 * explain}.
 */
class ClientNamesTest {
  private static boolean matches(String when, Address address) {
    PolicySnapshot file = Fixtures.read("policies: [{when: {" + when + "}}]");
    return !file.policies
        .get(0)
        .when
        .bind(file.matchContext(Operation.SUBSCRIBE, Client.UNKNOWN, address, ""))
        .isEmpty();
  }

  private static NameSyntax artemis(String characters) {
    return new NameSyntax(
        characters.charAt(0),
        characters.charAt(1),
        characters.charAt(2),
        NameSyntax.InnerDelimiter.ESCAPED);
  }

  private static Address explained(String name, Address.Kind kind, NameSyntax syntax) {
    ClientName written = new ClientName(name);
    return written.toAddress(kind, written.mayBeMqtt(kind), syntax);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          site/+/alarm    | site/a/alarm    | site.a.alarm    | site.a.alarm     | true
          site/+/alarm    | site/v1.2/alarm | site.v1/2.alarm | site.v1\\.2.alarm | true
          site/v1.2/#     | site/v1.2/alarm | site.v1/2.alarm | site.v1\\.2.alarm | true
          site/v1.2/#     | site/v1/2/alarm | site.v1.2.alarm | site.v1.2.alarm  | false
          site/+/alarm    | site/a/b/alarm  | site.a.b.alarm  | site.a.b.alarm   | false
          site/#          | site            | site            | site             | true
          site/#          | sites/a         | sites.a         | sites.a          | false
          site/a/alarm    | site/a/alarm    | site.a.alarm    | site.a.alarm     | true
          site.*.alarm    | site/a/alarm    | site.a.alarm    | site.a.alarm     | true
          +/+             | /a              | .a              | .a               | true
          +               | site            | site            | site             | true
          +               | site/a          | site.a          | site.a           | false
          *               | site/a          | site.a          | site.a           | false
          /site\\.a/      | site/a          | site.a          | site.a           | true
          """)
  void mqttNamesMatchAlikeEverywhere(
      String pattern, String mqtt, String onClassic, String onArtemis, boolean expected) {
    String when = "topic: '" + pattern + "'";

    assertThat(
            List.of(
                Fixtures.topic(onClassic),
                Fixtures.topic(onArtemis).in(artemis(".*#")),
                explained(mqtt, Address.Kind.TOPIC, artemis(".*#"))))
        .allSatisfy(
            address -> assertThat(matches(when, address)).as(address.name).isEqualTo(expected));
  }

  @Test
  void aQueueIsNoMqttTopic() {
    Address dotted = Address.of(Address.Kind.QUEUE, "jms.orders");

    assertThat(List.of("queue: jms/orders", "destination: jms/orders", "queue: jms/*"))
        .noneMatch(when -> matches(when, dotted));
    assertThat(matches("queue: jms/orders", Address.of(Address.Kind.QUEUE, "jms/orders"))).isTrue();
  }

  @Test
  void aDotInsideALevelSplitsItOnOldArtemis() {
    NameSyntax old = new NameSyntax('.', '*', '#', NameSyntax.InnerDelimiter.KEPT);

    assertThat(matches("topic: site/v1.2/+", Fixtures.topic("site.v1.2.alarm").in(old))).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /+# | site/+/alarm | site/a/alarm   | true
          /+# | site.*.alarm | site/a/alarm   | true
          /*# | site/*/alarm | site/a.b/alarm | true
          /+# | site/+       | site/a/b       | false
          _*# | site_*_alarm | site_a_alarm   | true
          _*# | site_#       | site_a_b       | true
          _*# | site/+/alarm | site_a_alarm   | true
          _*# | site_*_alarm | site_a_b_c     | false
          .?% | site.?.alarm | site.a.alarm   | true
          .?% | site.%       | site.a.b       | true
          .*# | site.%       | site.a.b       | false
          """)
  void aBrokersOwnWildcardsCount(String syntax, String pattern, String name, boolean expected) {
    String when = "topic: '" + pattern + "'";

    assertThat(matches(when, Fixtures.topic(name).in(artemis(syntax)))).isEqualTo(expected);
    assertThat(matches(when, explained(name, Address.Kind.TOPIC, artemis(syntax))))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          queue: /queue/jobs         | true
          destination: /queue/jobs   | true
          destination: /queue/j*     | true
          destination: '/queue/>'    | true
          queue: jobs                | true
          destination: /topic/jobs   | false
          destination: /queue/others | false
          """)
  void aStompPrefixGivesTheKind(String when, boolean expected) {
    // The second is Artemis's address if its acceptor does not know the prefix.
    assertThat(
            List.of(
                Address.of(Address.Kind.QUEUE, "jobs"),
                Fixtures.topic("/queue/jobs"),
                explained("/queue/jobs", Address.Kind.EITHER, NameSyntax.STANDARD)))
        .allSatisfy(
            address -> assertThat(matches(when, address)).as(address.name).isEqualTo(expected));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          queue: 'orders::audit'       | true
          topic: 'orders::audit'       | true
          destination: 'orders::a*'    | true
          destination: '*::audit'      | true
          queue: audit                 | true
          topic: orders                | true
          queue: 'orders::billing'     | false
          destination: 'bills::audit'  | false
          destination: 'audit::audit'  | false
          """)
  void aQueueOfAnAddressNeedsBoth(String when, boolean expected) {
    assertThat(matches(when, Fixtures.topic("orders").through("audit"))).isEqualTo(expected);
    assertThat(matches(when, explained("orders::audit", Address.Kind.TOPIC, NameSyntax.STANDARD)))
        .isEqualTo(expected);
  }

  @Test
  void aNameWithSlashesOfItsOwnStillMatchesAsItIs() {
    Address literal = Fixtures.topic("price/fruit");

    assertThat(List.of("price/fruit", "price*", "'*'", "price/+", "price/#"))
        .allMatch(pattern -> matches("topic: " + pattern, literal));
    assertThat(matches("topic: price.*", literal)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"+/alarm", "/queue/*", "/topic/>", "*::audit", "?.#", "%"})
  void aDropRuleStillNeedsALiteralStart(String pattern) {
    assertThatThrownBy(
            () ->
                Fixtures.read(
                    "policies: [{when: {destination: '" + pattern + "'}, max-delay: 1 s}]"))
        .hasMessageContaining("literal");
  }

  @Test
  void onlyAnExactNameMatchesTheBrokersOwnDestinations() {
    Address deadLetters = Address.of(Address.Kind.QUEUE, "ActiveMQ.DLQ");

    assertThat(matches("queue: /queue/ActiveMQ.DLQ", deadLetters)).isTrue();
    assertThat(matches("queue: [/queue/>, ActiveMQ/+]", deadLetters)).isFalse();
  }
}
