package sluice.perf.benchmark;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import sluice.perf.application.Requests;
import sluice.perf.application.Senders;
import sluice.perf.support.ApplicationJvm;
import sluice.perf.support.Brokers;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/** The send gate of an application with the agent, on a stock broker. */
public final class SendBenchmark {
  private static final double BYTES_PER_SECOND = 500e3;
  private static final int WARM_UP_SECONDS = 3;
  private static final int RUN_SECONDS = 15;
  private static final String POLICY =
      """
      capacity: {send: 500 KB/s}
      policies:
        - {when: {topic: alerts}, importance: critical}
      """;

  private SendBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "capacity.send of 500 KB/s, with one thread flooding: one run each",
            "the flood",
            "setup",
            "bodies, KB/s",
            "off by %",
            "alerts a second",
            "their p99, ms");
    for (int bytes : List.of(500, 16_000, 100_000)) {
      flood(table, bytes, "stock", null);
      flood(table, bytes, "Sluice", POLICY);
    }
    flood(table, 16_000, "Sluice, async", POLICY + "  - {async: true}");
    table.print();
    maxWait();
  }

  private static void flood(Table table, int bytes, String setup, @Nullable String policy)
      throws Exception {
    try (Broker broker = Brokers.stock().start();
        Clients clients = new Clients()) {
      AtomicLong flooded = new AtomicLong();
      AtomicReference<Reception> latest = new AtomicReference<>(new Reception());
      clients
          .consumer(broker.nativeUrl(), null, "topic://bulk")
          .setMessageListener(message -> flooded.addAndGet(bytes));
      clients
          .consumer(broker.nativeUrl(), null, "topic://alerts")
          .setMessageListener(
              message ->
                  requireNonNull(latest.get()).record(System.nanoTime() - dueNanos(message)));
      try (ApplicationJvm application =
          new ApplicationJvm(policy, List.of(), Senders.class, broker.nativeUrl(), bytes)) {
        application.firstAnswer();
        SECONDS.sleep(WARM_UP_SECONDS);
        Reception alerts = new Reception();
        latest.set(alerts);
        flooded.set(0);
        long start = System.nanoTime();
        SECONDS.sleep(RUN_SECONDS);
        latest.set(new Reception());
        double seconds = (double) (System.nanoTime() - start) / 1e9;
        double perSecond =
            (double) (flooded.get() + alerts.received() * Senders.ALERT_BYTES) / seconds;
        table.row(
            Table.number(bytes, 0) + " B",
            setup,
            Table.number(perSecond / 1000, 0),
            policy == null ? "" : Table.number(100 * perSecond / BYTES_PER_SECOND - 100, 1),
            Table.number((double) alerts.received() / seconds, 1),
            Table.number(alerts.latencyMillis(99), 1));
      }
    }
  }

  private static void maxWait() throws Exception {
    String policy =
        "policies: [{when: {operation: publish}, limit: {rate: "
            + Requests.THREADS / 10
            + "/s, max-wait: 2 s}}]";
    try (Broker broker = Brokers.stock().start();
        ApplicationJvm application =
            new ApplicationJvm(policy, List.of(), Requests.class, broker.nativeUrl())) {
      List<Double> millis = Arrays.stream(application.firstAnswer()).boxed().toList();
      Table table =
          new Table(
              "200 threads at ten times their limit, with max-wait: 2 s",
              "sends that failed",
              "after, ms: median (range)");
      table.row(String.valueOf(millis.size()), Table.spread(millis, 0));
      table.print();
    }
  }

  private static long dueNanos(Message message) {
    try {
      return ((BytesMessage) message).readLong();
    } catch (JMSException e) {
      throw new IllegalStateException(e);
    }
  }
}
