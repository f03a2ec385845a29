package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import sluice.perf.application.Stopwatch;
import sluice.perf.support.ApplicationJvm;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Reports;
import sluice.testbed.Threads;

/**
 * The report's percentiles beside a client's own, while a pipe is offered three times its rate and
 * until it has drained.
 */
public final class AgreementBenchmark {
  private static final List<String> QUEUES = List.of("alerts", "orders", "bulk");
  private static final List<Integer> BYTES = List.of(100, 8000, 8000);
  private static final int MESSAGES_A_SECOND = 100;
  private static final int MESSAGES = 1000;
  private static final String POLICIES =
      """
      policies:
        - {name: alerts, when: {queue: alerts}, importance: critical}
        - {name: orders, when: {queue: orders}, importance: 5}
        - {name: bulk, when: {queue: bulk}, importance: 4}
      """;

  private AgreementBenchmark() {}

  public static void run() throws Exception {
    try (Broker broker =
            Brokers.withPolicy(
                    POLICIES
                        + "capacity: {dispatch: 550 KB/s}\nreport: {directory: logs, interval: 1 s}")
                .start();
        ApplicationJvm consumer =
            new ApplicationJvm(
                POLICIES + "report: {directory: '" + broker.logs() + "'}",
                List.of(),
                Stopwatch.class,
                Stream.concat(Stream.of(broker.nativeUrl()), QUEUES.stream()).toArray())) {
      consumer.firstAnswer();
      publish(broker);
      double[] own = awaitAll(consumer);
      consumer.jvm().awaitExit();
      broker.jvm().awaitExit();
      Brokers.requireNoFault(broker);
      print(own, Reports.json("report", broker.logs().toString()));
    }
  }

  private static void publish(Broker broker) throws JMSException {
    try (Clients clients = new Clients()) {
      Session session = clients.session(broker.nativeUrl(), "source");
      MessageProducer producer = session.createProducer(null);
      producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
      long start = System.nanoTime();
      for (int i = 0; i < MESSAGES; i++) {
        Threads.sleepUntil(start + SECONDS.toNanos(i) / MESSAGES_A_SECOND);
        for (int queue = 0; queue < QUEUES.size(); queue++) {
          BytesMessage message = session.createBytesMessage();
          message.writeBytes(
              ByteBuffer.allocate(BYTES.get(queue)).putLong(System.nanoTime()).array());
          producer.send(session.createQueue(QUEUES.get(queue)), message);
        }
      }
    }
  }

  private static double[] awaitAll(ApplicationJvm consumer) throws Exception {
    for (int second = 0; second < 60; second++) {
      double[] own = consumer.ask();
      if (IntStream.range(0, QUEUES.size()).allMatch(queue -> own[at(queue)] == MESSAGES)) {
        return own;
      }
      SECONDS.sleep(1);
    }
    throw new IllegalStateException("the queues did not drain");
  }

  /** Where a queue's numbers start in the application's answer. */
  private static int at(int queue) {
    return queue * (1 + Stopwatch.PERCENTILES.size());
  }

  private static void print(double[] own, JsonNode report) {
    Table table =
        new Table(
            "The report beside the client's own clock, in ms",
            "queue",
            "percentile",
            "client",
            "broker: waiting",
            "ratio",
            "application: end to end",
            "ratio");
    for (int queue = 0; queue < QUEUES.size(); queue++) {
      String name = QUEUES.get(queue);
      for (int i = 0; i < Stopwatch.PERCENTILES.size(); i++) {
        String key = "p" + Stopwatch.PERCENTILES.get(i);
        double client = own[at(queue) + 1 + i];
        double waiting =
            Reports.policy(report, "broker", name).requiredAt("/stages/waiting/" + key).asDouble();
        double endToEnd =
            Reports.policy(report, "application", name)
                .requiredAt("/stages/end-to-end/" + key)
                .asDouble();
        table.row(
            name,
            key,
            Table.number(client, 1),
            Table.number(waiting, 1),
            Table.number(waiting / client, 3),
            Table.number(endToEnd, 1),
            Table.number(endToEnd / client, 3));
      }
    }
    table.print();
  }
}
