package sluice.it.qpid;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.DeliveryMode;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import sluice.it.support.Inbox;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Reports;
import sluice.testbed.Threads;

/** The packaged jar on Qpid Broker-J: each feature that the adapter claims. */
class QpidIT extends QpidTest {
  @BeforeAll
  void startBroker() throws Exception {
    broker = share(qpid().withPolicy(NOTHING));
  }

  @Test
  void aCapacityPacesQueuesAndTopicsTogether() throws Exception {
    enforce("capacity: {dispatch: 400 KB/s}");
    String queue = "queue://" + unique("jobs");
    String topic = "topic://news";
    Inbox worker = Inbox.of(consumer(queue));
    Inbox subscriber = Inbox.of(consumer(topic));
    Session producing = session();

    long startNanos = System.nanoTime();
    Traffic.send(producing, queue, 25, 8000, DeliveryMode.NON_PERSISTENT);
    Traffic.send(producing, topic, 25, 8000, DeliveryMode.NON_PERSISTENT);

    worker.awaitAll(25);
    subscriber.awaitAll(25);
    assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
        .isGreaterThan(Duration.ofMillis(950));
  }

  @Test
  void aLimitHoldsOnlyItsOwnQueueUntilAReloadLiftsIt() throws Exception {
    enforce("policies: [{name: slow, when: {queue: held.*}, limit: {rate: 1/h}}]");
    String held = unique("held");
    String free = "queue://" + unique("free");
    Session shared = session();
    Inbox waiting = Inbox.of(shared, "queue://" + held);
    Inbox going = Inbox.of(shared, free);
    send("queue://" + held, 5);
    send(free, 5);

    going.awaitAll(5);
    eventually().until(() -> broker.count(held) == 4);
    assertThat(waiting.numbers()).containsExactly(0);

    enforce(NOTHING);
    waiting.awaitAll(5);
  }

  @Test
  void anImportantQueueGoesBeforeAnother() throws Exception {
    enforce(ONE_AN_HOUR);
    List<String> order = new CopyOnWriteArrayList<>();
    Session shared = session();
    for (String name : List.of("bulk", "alerts")) {
      Traffic.send(session(), "queue://" + name, 40, 4000, DeliveryMode.PERSISTENT);
      shared
          .createConsumer(shared.createQueue(name))
          .setMessageListener(message -> order.add(name));
    }

    enforce(
        """
        capacity: {dispatch: 200 KB/s}
        scheduling: {strategy: strict}
        policies: [{when: {queue: alerts}, importance: critical}]
        """);

    eventually().until(() -> order.size() == 80);
    // Equals would take turns, which gives 25.
    assertThat(order.subList(0, 50)).filteredOn("alerts"::equals).hasSize(40);
  }

  @Test
  void aWindowLeavesTheBacklogToAnotherConsumer() throws Exception {
    enforce("policies: [{window: {messages: 2, patience: 1 h}}]");
    String queue = "queue://" + unique("jobs");
    send(queue, 20);
    MessageConsumer stuck = consumer(queue);
    assertThat(Traffic.receive(stuck, 1)).containsExactly(0);
    Inbox other = Inbox.of(consumer(queue));

    // Without a window, the first consumer's prefetch would have taken all.
    List<Integer> all = new ArrayList<>(other.awaitAtLeast(17));
    all.addAll(Traffic.receive(stuck, 2));
    assertThat(all).containsExactlyInAnyOrderElementsOf(Traffic.numbers(20).subList(1, 20));
  }

  @Test
  void aLimitSlowsAProducerThatDoesNotWaitForAnswers() throws Exception {
    enforce("policies: [{when: {operation: publish}, limit: {rate: 1/h}}]");
    String queue = "queue://" + unique("jobs");
    Inbox inbox = Inbox.of(consumer(queue));
    Session producing = session();
    FutureTask<Void> sending =
        new FutureTask<>(
            () -> {
              Traffic.send(producing, queue, 500);
              return null;
            });
    Threads.start("producer", sending::run);

    inbox.awaitAtLeast(2);
    assertThat(status()).contains("working");
    assertThat(inbox.size()).isLessThan(50);
    assertThat(sending).isNotDone();

    enforce(NOTHING);
    inbox.awaitAll(500);
  }

  @Test
  void theMetricsCountWhatPassed() throws Exception {
    int port = Broker.freePort();
    enforce(
        "report: {http: "
            + port
            + "}\npolicies: [{name: counted, when: {queue: counted}, importance: high}]");
    send("queue://counted", 10);
    Inbox.of(consumer("queue://counted")).awaitAll(10);

    eventually()
        .ignoreExceptions()
        .untilAsserted(
            () ->
                assertThat(Reports.metrics(port))
                    .containsEntry(
                        "sluice_delivered_messages_total{policy=\"counted\",side=\"broker\"}", 10.0)
                    .containsEntry(
                        "sluice_sent_messages_total{policy=\"counted\",side=\"broker\"}", 10.0));
  }

  @Test
  void whatIsUnsupportedIsNamedWhileThePolicyAsksForIt() throws Exception {
    int seen = broker.sluiceLines().size();
    enforce("policies: [{name: fresh, when: {queue: news}, max-backlog: 3}]");

    String sentence =
        "Qpid Broker-J 9.2.0 does not support drop rules, so nothing is dropped; this affects 'fresh'";
    assertThat(broker.sluiceLines().stream().skip(seen))
        .filteredOn(line -> line.contains(sentence))
        .hasSize(1);
    assertThat(status()).contains(": working", "hooked:", sentence);

    enforce(NOTHING);
    assertThat(status()).contains(": working").doesNotContain("does not support");
  }
}
