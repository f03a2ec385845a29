package sluice.policy.resolve;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.policy.Fixtures.read;
import static sluice.policy.Fixtures.topic;
import static sluice.policy.Fixtures.user;

import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.policy.Fixtures.Sample;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.IpAddresses;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

class MatchingTest {
  private static final String DEFINITIONS =
      """
      groups: {crews: [crew-*, medic]}
      links:
        satellite: {when: {remote: [192.0.2.0/25, "2001:db8::/32"]}}
        side-door: {when: {port: 61617}}
      types:
        rescue: {destination: images.>, selector: "kind = 'rescue'"}
        track: {topic: gps.*}
      """;

  private static boolean matches(String when, Client client, Address address, MessageView message) {
    var snapshot = read(DEFINITIONS + "policies: [{importance: 9, when: " + when + "}]");
    return new PolicyResolver(snapshot, "broker-1", Operation.SUBSCRIBE, client, address)
            .effectiveSettings(message)
            .importance
        == 9;
  }

  @ParameterizedTest
  @CsvSource({
    "gps.*, gps.a, true",
    "gps.*, gps, false",
    "gps.*, gps.a.b, false",
    "gps.car*, gps.car7, true",
    "*.alerts, eu.alerts, true",
    "gps.>, gps, true",
    "gps.>, gps.a.b, true",
    "gps.#, gps.a.b, true",
    "gps.>, gpsx.a, false",
    "gps, GPS, false",
    "*, a.b, false",
    "/backup\\..*/, backup.x.y, true",
    "/back/, backup, false",
    "/queue/a, /queue/a, true",
    ">, a.b, true",
    ">, ActiveMQ.DLQ, false",
    "/.*/, ActiveMQ.Advisory.Queue, false",
    "ActiveMQ.*, ActiveMQ.DLQ, false",
    "ActiveMQ.DLQ, ActiveMQ.DLQ, true"
  })
  void destinationPatterns(String pattern, String name, boolean expected) {
    assertThat(
            matches("{destination: '" + pattern + "'}", Client.UNKNOWN, topic(name), Sample.PLAIN))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {user: crew-7}                              | true
          {user: [bob, "crew*"]}                      | true
          {user: '/crew-\\d+/'}                       | true
          {user: crew}                                | false
          {group: crews}                              | true
          {group: admins}                             | true
          {group: guests}                             | false
          {client-id: "tab.*", session: "ID:1:*"}     | true
          {client-id: "tab.*", session: other}        | false
          {bridge: "*"}                               | false
          {link: satellite}                           | true
          {link: side-door}                           | false
          {node: broker-*}                            | true
          {topic: images.day}                         | true
          {queue: images.day}                         | false
          {queue: Consumer.A.>}                       | true
          {destination: Consumer.A.>}                 | true
          {topic: Consumer.A.>}                       | false
          {operation: [query, subscribe]}             | true
          {operation: query}                          | false
          {temporary: false}                          | true
          {temporary: yes}                            | false
          {larger-than: 99 B}                         | true
          {larger-than: 0.1 KB}                       | false
          {selector: [a = 1, kind = 'rescue']}        | true
          {type: rescue}                              | true
          {type: track}                               | false
          {type: [track, rescue]}                     | true
          {type: rescue, user: bob}                   | false
          {not: {user: bob}}                          | true
          {not: {type: rescue}}                       | false
          {not: {user: crew-7, selector: absent = 1}} | true
          {not: [{user: bob}, {group: crews}]}        | false
          {not: {not: {group: crews}}}                | true
          """)
  void everyKey(String when, boolean expected) {
    var client =
        new Client.Builder("c")
            .user("crew-7")
            .role("admins")
            .clientId("tab.3")
            .session("ID:1:2")
            .remote(IpAddresses.literalAddress("192.0.2.127"))
            .port(61617)
            .build();

    assertThat(
            matches(
                when,
                client,
                topic("images.day").through("Consumer.A.images.day"),
                Sample.with(Map.of("kind", "rescue"))))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "192.0.2.128, false",
    "::ffff:192.0.2.1, true",
    "2001:db8:0:0:0:0:0:1, true",
    "[2001:db9::1], false"
  })
  void aLinkTakesItsRangeOfAddresses(String address, boolean expected) {
    var client = new Client.Builder("c").remote(IpAddresses.literalAddress(address)).build();

    assertThat(matches("{link: satellite}", client, topic("t"), Sample.PLAIN)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "jobs, jms.topic.jobs, true",
    "jms.topic.jobs, jms.topic.jobs, true",
    "orders.>, jms.topic.orders.eu, true",
    "jobs, jms.other.jobs, false",
    "jms.topic.jobs, jobs, false",
    "DLQ, jms.queue.DLQ, true",
    "D*, jms.queue.DLQ, false"
  })
  void aDestinationAlsoHasItsNameInAServersConfiguration(
      String pattern, String name, boolean expected) {
    assertThat(
            matches("{destination: '" + pattern + "'}", Client.UNKNOWN, topic(name), Sample.PLAIN))
        .isEqualTo(expected);
  }

  @Test
  void oneDecisionTellsManyKindsOfMessageApart() {
    var policies =
        IntStream.range(0, 100)
            .mapToObj(
                i ->
                    "- {name: p"
                        + i
                        + ", when: {selector: n = "
                        + i
                        + "}, importance: "
                        + i % 10
                        + "}\n");
    var resolver =
        new PolicyResolver(
            read("policies:\n" + policies.collect(Collectors.joining())),
            "",
            Operation.SUBSCRIBE,
            user("u"),
            topic("t"));

    for (int i = 0; i < 300; i++) {
      assertThat(resolver.effectiveSettings(Sample.with(Map.of("n", i % 100))).importanceFrom.name)
          .isEqualTo("p" + i % 100);
    }
    assertThat(resolver.effectiveSettings(Sample.PLAIN))
        .isSameAs(resolver.effectiveSettings(Sample.PLAIN));
  }
}
