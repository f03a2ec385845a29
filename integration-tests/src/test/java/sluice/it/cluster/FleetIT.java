package sluice.it.cluster;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import sluice.it.support.Inbox;
import sluice.it.support.Traffic;
import sluice.testbed.Jvm;

/** Two brokers whose file has {@code fleet.brokers} and nothing else about the fleet. */
class FleetIT extends ClusterTest {
  private static final String POLICIES =
      """
      report: {directory: logs, interval: 1 s}
      policies:
        - {name: calls, when: {queue: calls.*}, limit: {rate: 20/s, scope: fleet}}
        - when: {queue: commands.*}
          limit: {in-flight: 1, per: {property: device}, scope: fleet}
          window: {messages: 5, patience: 24 h}
        - {when: {queue: jobs}, window: {messages: 1, patience: 24 h}}
      """;

  @Test
  void theyShareLimitsAndWorkAndShowAsOne() throws Exception {
    mesh(2).withPolicy(cluster.fleet() + POLICIES);
    cluster.withPolicy(1, "# edited\n" + cluster.fleet() + POLICIES).start();

    awaitStatus(0, "b1: another policy file [(]release ");
    aBusyBrokerGetsAnIdleOnesShare();
    oneKeyIsInFlightAtOneBrokerOnly();
    aBacklogGoesToTheWorkerThatIsFree(0, 1);
    aBacklogGoesToTheWorkerThatIsFree(1, 0);

    try (Jvm report =
        Jvm.command(
            "report", cluster.broker(0).logs().toString(), cluster.broker(1).logs().toString())) {
      assertThat(String.join("\n", report.output()))
          .contains("2 JVMs", "another policy file", "FLEET LIMIT");
    }
    clients.close();
    cluster.broker(1).jvm().close();
    awaitStatus(0, "b1: not heard from");
  }

  private void aBusyBrokerGetsAnIdleOnesShare() throws Exception {
    try (MessageConsumer consumer =
        clients.consumer(cluster.broker(1).nativeUrl(), null, "queue://calls.b1")) {
      Inbox.of(consumer);
      send(session(1), "queue://calls.b1", 1000);
      awaitStatus(1, "'calls': this broker has 19[.]\\d of its rate of 20");
      awaitStatus(0, "'calls': this broker has 0[.]\\d of its rate of 20");
    }
  }

  private void oneKeyIsInFlightAtOneBrokerOnly() throws Exception {
    List<MessageConsumer> workers = new ArrayList<>();
    for (int at = 0; at < 2; at++) {
      Session session =
          clients
              .connect(cluster.broker(at).nativeUrl(), null)
              .createSession(false, Session.CLIENT_ACKNOWLEDGE);
      workers.add(session.createConsumer(session.createQueue("commands.b" + at)));
    }
    sendCommand(0, "x");
    Message held = next(workers.get(0));
    sendCommand(1, "x");
    sendCommand(1, "y");

    assertThat(next(workers.get(1)).getStringProperty("device")).isEqualTo("y");
    assertThat(workers.get(1).receive(1500)).isNull();
    held.acknowledge();
    assertThat(next(workers.get(1)).getStringProperty("device")).isEqualTo("x");
  }

  /** The jobs are sent to the first broker. The busy worker never acknowledges. */
  private void aBacklogGoesToTheWorkerThatIsFree(int free, int busy) throws Exception {
    Session stuck =
        clients
            .connect(cluster.broker(busy).nativeUrl(), null)
            .createSession(true, Session.SESSION_TRANSACTED);
    stuck.createConsumer(stuck.createQueue("jobs"));
    try (MessageConsumer worker =
        clients.consumer(cluster.broker(free).nativeUrl(), null, "queue://jobs")) {
      cluster.awaitConsumers(0, "jobs", 2);
      send(session(0), "queue://jobs", 300, 100, PERSISTENT);

      List<Integer> done = Traffic.receive(worker, 280);
      assertThat(done).isSorted();
      stuck.close();
      done.addAll(Traffic.receive(worker, 20));
      assertThat(done).containsExactlyInAnyOrderElementsOf(numbers(300));
    }
    awaitCount(0, "jobs", 0);
  }

  private void sendCommand(int at, String device) throws Exception {
    send(
        session(at),
        "queue://commands.b" + at,
        1,
        100,
        PERSISTENT,
        (command, number) -> command.setStringProperty("device", device));
  }

  private Session session(int at) throws Exception {
    return clients.session(cluster.broker(at).nativeUrl(), null);
  }

  private void awaitStatus(int at, String pattern) {
    await()
        .atMost(30, SECONDS)
        .untilAsserted(
            () -> {
              try (Jvm status = Jvm.command("status", cluster.broker(at).jvm().pid())) {
                assertThat(String.join("\n", status.output())).containsPattern(pattern);
              }
            });
  }
}
