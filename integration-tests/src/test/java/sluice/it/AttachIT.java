package sluice.it;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static sluice.it.support.Backlogs.assertOvertook;
import static sluice.it.support.Backlogs.fill;
import static sluice.it.support.Backlogs.urgentIf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Jvm;
import sluice.testbed.Threads;

/** Attaching to a running broker, and detaching from it. */
@Tag(Matrix.SLOW)
class AttachIT extends BrokerTest {
  private static final String SORTING =
      "policies: [{when: {destination: jobs.>, selector: urgent}, importance: high}, {window: {messages: 5, patience: 1 h}}]";
  private static final int COUNT = 1500;

  private static String attach(Broker broker, String policy) throws Exception {
    Files.writeString(broker.policyFile(), policy);
    return command(0, "attach", broker.jvm().pid(), broker.policyFile().toString());
  }

  private static String detach(Broker broker) throws Exception {
    return command(0, "detach", broker.jvm().pid());
  }

  private static String command(int exit, String... arguments) throws Exception {
    Jvm command = Jvm.command(arguments);
    assertThat(command.awaitExit()).as("%s", command.output()).isEqualTo(exit);
    return String.join("\n", command.output());
  }

  private static boolean isUrgent(int number) {
    return number > COUNT / 2 && number % 50 == 49;
  }

  @Test
  void openConnectionsAreCoveredAndADetachReleasesThem() throws Exception {
    Broker broker = start(Matrix.plainBroker());
    Inbox fromQueue = Inbox.of(clients.session(broker.nativeUrl(), "slow"), "queue://q");
    Inbox fromTopic = Inbox.of(clients.session(broker.nativeUrl(), null), "topic://t");
    Inbox paced = Inbox.of(clients.session(broker.nativeUrl(), null), "queue://paced");
    Session producer = clients.session(broker.nativeUrl(), null);
    Session flooding = clients.session(broker.url(), null);
    Session floodingNatively = clients.session(broker.nativeUrl(), null);
    Inbox pacedToo = Inbox.of(clients.session(broker.nativeUrl(), null), "queue://paced.too");
    String policy =
        """
        policies:
          - {when: {user: slow}, limit: {rate: 1/h, burst: 3}}
          - {when: {topic: t}, limit: {rate: 1/h, burst: 4}}
          - {when: {operation: publish, queue: paced.>}, limit: {rate: 1/h, burst: 5, per: destination}}
        """;

    assertThat(attach(broker, policy)).contains(": attached; ", "loaded (3 policies)");
    assertThat(attach(broker, policy)).contains("already attached");
    send(producer, "queue://q,topic://t", 20);
    Threads.start("flood", () -> send(flooding, "queue://paced", 20, 100, PERSISTENT));
    Threads.start("flood", () -> send(floodingNatively, "queue://paced.too", 20, 100, PERSISTENT));
    List.of(paced, pacedToo).forEach(inbox -> inbox.awaitAtLeast(5));
    fromQueue.awaitAll(3);
    fromTopic.awaitAll(4);
    assertThat(List.of(paced.size(), pacedToo.size())).allMatch(size -> size < 20);

    assertThat(detach(broker)).endsWith(": detached");
    List.of(fromQueue, fromTopic, paced, pacedToo).forEach(inbox -> inbox.awaitAll(20));
    assertThat(clients.failures()).isEmpty();

    attach(broker, "policies: [{limit: {rate: 1/h}}]");
    send(producer, "queue://q", 5);
    fromQueue.awaitAtLeast(21);
    assertThat(fromQueue.size()).isEqualTo(21);
  }

  @Test
  void aSecondAttachKeepsTheNameUnlessItGivesAnother() throws Exception {
    String policy = "policies: [{when: {node: hill}, limit: {rate: 1/h, burst: 3}}]";
    Broker broker = own(Matrix.plainBroker());
    Files.writeString(broker.policyFile(), policy);
    broker.withAgent("policy=" + broker.policyFile() + ",name=hill").start();
    Inbox inbox = Inbox.of(clients.session(broker.nativeUrl(), null), "queue://q");
    String file =
        Files.writeString(broker.policyFile().resolveSibling("next.yaml"), policy).toString();

    command(0, "attach", broker.jvm().pid(), file);
    send(clients.session(broker.nativeUrl(), null), "queue://q", 20);
    inbox.awaitAll(3);

    command(0, "attach", broker.jvm().pid(), file, "--name", "valley");
    inbox.awaitAll(20);
  }

  @ParameterizedTest(name = "{0}, delivery mode {1}")
  @CsvSource({"queue, 1", "queue, 2", "topic, 1", "durable, 2"})
  void aSortedBacklogIsHandedBackWithNothingLostOrRepeated(String kind, int mode) throws Exception {
    Broker broker = start(Matrix.plainBroker().with("persistent", true).with("memory", 6_000_000));
    String destination = (kind.equals("queue") ? "queue" : "topic") + "://jobs.a";
    Session session = clients.session(broker.nativeUrl(), "worker");
    attach(broker, SORTING);
    MessageConsumer consumer =
        kind.equals("durable")
            ? session.createDurableSubscriber(session.createTopic("jobs.a"), "d")
            : session.createConsumer(Clients.destination(session, destination));
    fill(
        clients.connect(broker.nativeUrl(), null),
        destination,
        COUNT,
        5000,
        mode,
        urgentIf(AttachIT::isUrgent));
    List<Integer> received = new ArrayList<>(receive(consumer, 12));
    assertThat(received).anyMatch(AttachIT::isUrgent);

    detach(broker);
    received.addAll(receive(consumer, COUNT - received.size()));

    assertOvertook(received, COUNT, AttachIT::isUrgent, COUNT);
    await().until(() -> broker.sluiceLines().contains("[sluice] detached"));
    fill(
        clients.connect(broker.nativeUrl(), null),
        destination,
        COUNT,
        5000,
        mode,
        urgentIf(AttachIT::isUrgent));
    assertThat(receive(consumer, COUNT)).as("the broker's own order").isEqualTo(numbers(COUNT));
    assertThat(consumer.receive(200)).isNull();
    assertThat(broker.count("ActiveMQ.DLQ")).isZero();
  }

  @Test
  void aBacklogThatWasThereBeforeIsSorted() throws Exception {
    Broker broker = start(Matrix.plainBroker().with("persistent", true));
    fill(
        clients.connect(broker.nativeUrl(), null),
        "queue://jobs.a",
        COUNT,
        100,
        PERSISTENT,
        urgentIf(AttachIT::isUrgent));

    attach(broker, SORTING);

    assertOvertook(
        receive(clients.consumer(broker.nativeUrl(), null, "queue://jobs.a"), COUNT),
        COUNT,
        AttachIT::isUrgent,
        1);
  }

  @Test
  void aBridgeThatRunsAlreadyIsKnownByItsName() throws Exception {
    Broker partner = start(Matrix.plainBroker().with("name", "partner"));
    Broker broker = start(Matrix.plainBroker().with("bridge-to", partner.url()));
    Inbox remote = Inbox.of(clients.session(partner.nativeUrl(), null), "topic://orders.a");
    Session producer = clients.session(broker.nativeUrl(), null);
    await()
        .until(
            () -> {
              send(producer, "topic://orders.a", 1);
              return remote.size() > 0;
            });
    Inbox local = Inbox.of(clients.session(broker.nativeUrl(), null), "topic://orders.a");

    attach(
        broker,
        "policies: [{when: {bridge: to_partner, destination: orders.a}, limit: {rate: 1/h, burst: 2}}]");
    int before = remote.size();
    send(producer, "topic://orders.a", 200);

    local.awaitAll(200);
    assertThat(remote.awaitAtLeast(before + 2)).hasSize(before + 2);
    detach(broker);
    remote.awaitAtLeast(before + 200);
  }

  @Test
  @Tag(Matrix.ONCE)
  void aBadFileOrProcessChangesNothing() throws Exception {
    Broker broker = start(Matrix.plainBroker());
    String file = Files.writeString(broker.policyFile(), "mode: of").toString();
    assertThat(command(1, "attach", broker.jvm().pid(), file)).contains("qos.yaml:1: unknown mode");
    assertThat(broker.sluiceLines()).isEmpty();
    assertThat(command(2, "attach", "broker", file)).contains("PID");

    assumeTrue(Files.isDirectory(Path.of("/proc/self")), "needs Linux");
    Process other = new ProcessBuilder("sleep", "60").start();
    try {
      assertThat(command(1, "detach", String.valueOf(other.pid()))).contains("not a JVM");
      assertThat(other.isAlive()).isTrue();
    } finally {
      other.destroy();
    }
    other.waitFor();
    assertThat(command(1, "detach", String.valueOf(other.pid()))).contains("no such process");
  }
}
