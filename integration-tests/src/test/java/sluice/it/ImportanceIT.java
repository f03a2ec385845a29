package sluice.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.send;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.activemq.command.Message;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Protocol;
import sluice.testbed.Broker;

/** What each kind of policy picks out passes a backlog of bulk on a full link. */
class ImportanceIT extends BrokerTest {
  private static final int BULK = 400;
  private static final int URGENT = 30;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = Matrix.broker().with("roles", "officer:command plain:none");
    for (Protocol protocol : Protocol.values()) {
      broker.listen(protocol.scheme);
    }
    Files.writeString(
        broker.policyFile(),
        """
        links:
          thin: {when: {remote: 127.0.0.0/8}, dispatch: 200 KB/s}
        scheduling: {strategy: strict}
        groups: {crews: [medic]}
        types: {rescue: {topic: typed.>, selector: "kind = 'rescue' AND JMSDeliveryMode = 'NON_PERSISTENT'"}}
        policies:
          - {when: {topic: bulk.>}, importance: 5}
          - {when: {destination: alerts.>}, importance: critical}
          - {when: {topic: VirtualTopic.>}, importance: high}
          - {when: {type: rescue}, importance: high}
          - {when: {group: [command, crews]}, importance: high}
          - {when: {topic: prioritized.>}, importance: jms-priority}
          - {when: {operation: publish, user: analyst}, importance: high}
          - {when: {topic: sized.>, larger-than: 1 KB, link: thin, node: broker-1}, importance: high}
        """);
    share(broker.withAgent("policy=" + broker.policyFile() + ",name=broker-1"));
  }

  /** Eight seconds of traffic that outranks the default importance. */
  private Inbox startBulk() throws JMSException {
    String topic = unique("topic://bulk");
    Inbox bulk = Inbox.of(clients.session(broker.url(), null), topic);
    send(clients.session(broker.url(), null), topic, BULK, 4000, DeliveryMode.NON_PERSISTENT);
    return bulk;
  }

  @ParameterizedTest
  @CsvSource({
    "queue://alerts, '', plain, ",
    "topic://VirtualTopic, queue://Consumer.A.VirtualTopic, plain, ",
    "topic://typed, '', plain, ",
    "topic://by-role, '', officer, ",
    "topic://by-group, '', medic, ",
    "topic://prioritized, '', plain, ",
    "queue://by-producer, '', plain, analyst",
    "topic://sized, '', plain, "
  })
  void importantMessagesPassTheBacklog(
      String sentTo, String takenFrom, String consumer, String publisher) throws Exception {
    String suffix = unique("");
    Inbox urgent =
        Inbox.of(
            clients.session(broker.url(), consumer),
            (takenFrom.isEmpty() ? sentTo : takenFrom) + suffix);
    Inbox bulk = startBulk();
    send(
        clients.session(broker.url(), publisher),
        sentTo + suffix,
        URGENT,
        2000,
        DeliveryMode.NON_PERSISTENT,
        (message, number) -> {
          message.setStringProperty("kind", "rescue");
          message.setJMSPriority(8);
        });

    urgent.awaitAll(URGENT);
    assertThat(bulk.size()).isLessThan(BULK / 2);
  }

  @Test
  void whatNoPolicyPicksOutWaitsForTheBacklog() throws Exception {
    String topic = unique("topic://typed");
    Inbox routine = Inbox.of(clients.session(broker.url(), "plain"), topic);
    Inbox bulk = startBulk();
    send(clients.session(broker.url(), null), topic, URGENT, 2000, DeliveryMode.NON_PERSISTENT);

    routine.awaitAll(URGENT);
    assertThat(bulk.size()).isGreaterThan(BULK / 2);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void oneWildcardConsumerGetsItsUrgentQueueBeforeItsRoutineOne() throws Exception {
    String suffix = unique("");
    Session producer = clients.session(broker.url(), null);
    send(producer, "queue://routine" + suffix, BULK, 4000, DeliveryMode.NON_PERSISTENT);
    List<String> order = new CopyOnWriteArrayList<>();
    clients
        .consumer(broker.url(), null, "queue://*" + suffix)
        .setMessageListener(
            message -> order.add(((Message) message).getDestination().getPhysicalName()));
    send(producer, "queue://alerts" + suffix, URGENT);

    await().until(() -> Collections.frequency(order, "alerts" + suffix) == URGENT);
    assertThat(order).hasSizeLessThan(BULK / 2);
  }

  @ParameterizedTest
  @MethodSource("sluice.it.support.Protocol#spoken")
  void anUrgentMessagePassesItsOwnSubscriptionsBacklogInEveryProtocol(Protocol protocol)
      throws Exception {
    String topic = unique("sized");
    Inbox inbox = new Inbox();
    AutoCloseable subscriber = protocol.subscribe(broker.port(protocol.scheme), topic, inbox);
    try (subscriber) {
      Session producer = clients.session(broker.url(), null);
      send(producer, "topic://" + topic, 150, 900, DeliveryMode.NON_PERSISTENT);
      send(producer, "topic://" + topic, 1, 2000, DeliveryMode.NON_PERSISTENT);

      assertThat(inbox.awaitAtLeast(151).lastIndexOf(0)).isBetween(1, 140);
    }
  }

  @ParameterizedTest
  @MethodSource("sluice.it.support.Protocol#spoken")
  void alertsPassBulkInEveryProtocol(Protocol protocol) throws Exception {
    String suffix = unique("");
    Inbox alerts = new Inbox();
    Inbox bulk = new Inbox();
    AutoCloseable first =
        protocol.subscribe(broker.port(protocol.scheme), "alerts" + suffix, alerts);
    AutoCloseable second = protocol.subscribe(broker.port(protocol.scheme), "bulk" + suffix, bulk);
    try (first;
        second) {
      Session producer = clients.session(broker.url(), null);
      send(producer, "topic://bulk" + suffix, 150, 4000, DeliveryMode.NON_PERSISTENT);
      send(producer, "topic://alerts" + suffix, URGENT, 1000, DeliveryMode.PERSISTENT);

      alerts.awaitAll(URGENT);
      assertThat(bulk.size()).isLessThan(150);
      bulk.awaitAll(150);
    }
  }
}
