package sluice.it;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Backlogs.assertOvertook;
import static sluice.it.support.Backlogs.drain;
import static sluice.it.support.Backlogs.fill;
import static sluice.it.support.Backlogs.urgentIf;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collection;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.apache.activemq.ActiveMQMessageConsumer;
import org.apache.activemq.ActiveMQSession;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Release;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;

/** The jar on every release that the page of hooks names. */
@Tag(Matrix.ONCE)
@Tag(Matrix.SLOW)
class ReleasesIT extends BrokerTest {
  private static final String POLICY =
      """
      policies:
        - {name: paced, limit: {rate: 200/s}}
        - {when: {operation: publish, topic: news}, limit: {rate: 200/s}}
        - {when: {selector: urgent}, importance: high}
        - {name: latest, when: {queue: latest}, max-backlog: 5, on-drop: discard}
        - {when: {queue: plain, client-id: guest, group: visitor}, shape: plain}
      shapers:
        plain: {strip: {properties: [urgent]}}
      """;

  List<Release> releases;

  @BeforeAll
  @Timeout(800)
  void resolve() throws Exception {
    releases = Release.resolveAll();
  }

  /** The check needs the agent's inner classes, which must stay off this class path. */
  @ParameterizedTest(name = "{0}")
  @FieldSource("releases")
  void everyHookAndMemberFitsAndTheAdapterLinks(Release release) throws Exception {
    URL[] agent = {
      Jvm.agentJar().resolveSibling("test-classes").toUri().toURL(),
      Jvm.agentJar().toUri().toURL(),
      URI.create("jar:" + Jvm.agentJar().toUri() + "!/isolated/").toURL()
    };
    try (URLClassLoader loader = new URLClassLoader(agent, ClassLoader.getPlatformClassLoader())) {
      Object problems =
          loader
              .loadClass("sluice.agent.instrument.ReleaseCheck")
              .getMethod("problemsOf", String.class, List.class)
              .invoke(null, release.broker(), release.libraries().jars());
      assertThat((Collection<?>) problems).isEmpty();
    }
  }

  @ParameterizedTest(name = "{0}")
  @FieldSource("releases")
  void pacesSortsDropsAndRemovesContent(Release release) throws Exception {
    Broker broker =
        brokerOf(release).with("roles", "guest:visitor").with("guests", true).withPolicy(POLICY);
    if (release.kind().isArtemis() || release.modules().contains("kahadb-store")) {
      broker.with("persistent", true);
    }
    assertThat(start(broker).sluiceLines())
        .singleElement()
        .asString()
        .contains(release + " found", " loaded (");
    String url = broker.nativeUrl();
    Session producer = clients.session(url, null);
    Session subscriber = clients.session(url, "durable");
    subscriber.createDurableSubscriber(subscriber.createTopic("news"), "all").close();
    Inbox live = Inbox.of(clients.session(url, null), "topic://news");
    IntPredicate last = number -> number >= 28;
    send(
        producer,
        "queue://jobs,topic://news,queue://latest,queue://plain",
        30,
        100,
        PERSISTENT,
        urgentIf(last));

    Inbox durable =
        Inbox.of(subscriber.createDurableSubscriber(subscriber.createTopic("news"), "all"));
    Inbox jobs = Inbox.of(clients.session(url, null), "queue://jobs");
    assertOvertook(jobs.awaitAtLeast(30), 30, last, 1);
    assertOvertook(durable.awaitAtLeast(30), 30, last, 1);
    assertOvertook(live.awaitAtLeast(30), 30, last, 30);
    await().until(() -> broker.count("latest") == 5);
    assertThat(next(clients.consumer(url, "guest", "queue://plain")).propertyExists("urgent"))
        .isFalse();
    clients.close();
    assertThat(broker.summaryOf("latest")).contains("25 messages dropped");
  }

  /** The backlog is larger than the broker's memory, so the urgent messages are found on disk. */
  @ParameterizedTest
  @ValueSource(strings = {"5.14.0", "5.14.5", "2.16.0", "2.19.1", "2.24.0"})
  void anOldReleaseSortsItsStoreAfterAKill(String version) throws Exception {
    Broker broker =
        start(
            brokerOf(Release.of(version))
                .with("persistent", true)
                .with("memory", 3_000_000)
                .with("queue-memory", 1_000_000)
                .withPolicy(
                    "policies: [{when: {selector: urgent}, importance: high}, {window: off}]"));
    IntPredicate last = number -> number >= 1495;
    fill(
        clients.connect(broker.nativeUrl(), null),
        "queue://jobs",
        1500,
        4000,
        PERSISTENT,
        urgentIf(last));
    clients.close();

    broker.jvm().close();
    broker.start();

    Session worker =
        clients.connect(broker.nativeUrl(), null).createSession(true, Session.SESSION_TRANSACTED);
    assertOvertook(
        drain(worker, worker.createConsumer(worker.createQueue("jobs")), 1500), 1500, last, 1);
    await().until(() -> broker.count("jobs") == 0);
  }

  @ParameterizedTest
  @CsvSource({"2.16.0, 3", "2.21.0, 2", "2.28.0, 1", "2.29.0, 0", "5.14.5, 0"})
  void whatAReleaseCannotDoIsNamedAtTheStartAndByStatus(String version, int count)
      throws Exception {
    Broker broker = start(brokerOf(Release.of(version)).withPolicy(POLICY));

    assertThat(broker.limitations()).hasSize(count);
    try (Jvm status = Jvm.command("status", broker.jvm().pid())) {
      assertThat(status.awaitExit()).isZero();
      String shown = String.join(" ", status.output()).replaceAll("\\s+", " ");
      assertThat(broker.limitations())
          .allMatch(line -> shown.contains(line.replace("[sluice] ", "")));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"2.16.0", "2.30.0"})
  void anOpenWireConsumerGetsWhatItSawBackWithTheMark(String version) throws Exception {
    Broker broker =
        start(
            brokerOf(Release.of(version))
                .withPolicy(
                    "policies: [{when: {selector: urgent}, importance: high}, {window: off}]"));

    // They are sent in the order 2, 0, 1.
    assertThat(marksAfter(broker, 2, false)).isEqualTo(Map.of(2, true, 0, true, 1, false));
    assertThat(marksAfter(broker, 1, true)).isEqualTo(Map.of(0, false, 1, false));
    assertThat(marksAfter(broker, 2, true)).isEqualTo(Map.of(2, true, 1, false));
  }

  /** Which of three messages come as redelivered, after a consumer has seen some and closed. */
  private Map<Integer, Boolean> marksAfter(Broker broker, int seen, boolean acknowledgesLast)
      throws Exception {
    String queue = unique("jobs");
    send(
        clients.session(broker.url(), null),
        "queue://" + queue,
        3,
        100,
        PERSISTENT,
        urgentIf(number -> number == 2));
    try (Connection brief = clients.connect(broker.url(), null)) {
      Session session = brief.createSession(false, ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE);
      MessageConsumer first = session.createConsumer(session.createQueue(queue));
      await().until(() -> ((ActiveMQMessageConsumer) first).getMessageSize() == 3);
      Message last = next(first);
      for (int taken = 1; taken < seen; taken++) {
        last = next(first);
      }
      if (acknowledgesLast) {
        last.acknowledge();
      }
    }

    MessageConsumer second = clients.consumer(broker.url(), null, "queue://" + queue);
    Map<Integer, Boolean> marks = new HashMap<>();
    while (marks.size() < (acknowledgesLast ? 2 : 3)) {
      Message message = next(second);
      marks.put(numberOf(message), message.getJMSRedelivered());
    }
    return marks;
  }

  /** A browser drains its link while the large message is held between two frames. */
  @ParameterizedTest
  @ValueSource(strings = {"2.16.0", "2.19.1"})
  void anAmqpBrowserGetsAPacedLargeMessage(String version) throws Exception {
    Broker broker =
        start(
            brokerOf(Release.of(version))
                .listen("amqp")
                .with("persistent", true)
                .withPolicy("policies: [{limit: {bandwidth: 200 KB/s}}]"));
    Session session =
        clients
            .adopt(new JmsConnectionFactory(broker.url("amqp")).createConnection())
            .createSession();
    send(session, "queue://jobs", 2, 300_000, PERSISTENT);

    Enumeration<?> browsed = session.createBrowser(session.createQueue("jobs")).getEnumeration();

    assertThat(browsed.hasMoreElements()).isTrue();
    assertThat(numberOf((Message) browsed.nextElement())).isZero();
  }

  @Test
  void aMessageThatExpiresAtAnOpenWireClientLeavesTheWindow() throws Exception {
    Broker broker =
        start(
            brokerOf(Release.of("2.16.0"))
                .withPolicy("policies: [{window: {messages: 1, patience: 1 h}}]"));
    MessageConsumer consumer = clients.consumer(broker.url(), null, "queue://jobs");
    Session producer = clients.session(broker.url(), null);
    send(
        producer,
        "queue://jobs",
        2,
        100,
        PERSISTENT,
        (message, number) -> message.setJMSExpiration(number == 0 ? 1500 : 0));
    long expired = System.currentTimeMillis() + 1500;
    await().until(() -> System.currentTimeMillis() > expired);

    assertThat(numberOf(next(consumer))).isEqualTo(1);
  }

  private static Broker brokerOf(Release release) throws Exception {
    return Matrix.broker(release.kind(), Matrix.java())
        .withLibraries(release.libraries().classPath());
  }
}
