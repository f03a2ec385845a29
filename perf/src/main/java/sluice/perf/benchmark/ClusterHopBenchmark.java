package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.concurrent.atomic.AtomicLong;
import sluice.perf.support.Brokers;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Clients;

/** Alerts that cross a link of an Artemis cluster, beside bulk that a limit holds back. */
public final class ClusterHopBenchmark {
  private static final String POLICY = "policies: [{when: {queue: bulk}, limit: {rate: 5/s}}]";
  private static final int WARM_UP_SECONDS = 5;
  private static final int RUN_SECONDS = 20;
  private static final int PER_SECOND = 50;

  private ClusterHopBenchmark() {}

  public static void run() throws Exception {
    BrokerKind chosen = Brokers.kind();
    Brokers.choose(chosen.isArtemis() ? chosen : BrokerKind.ARTEMIS_2_56);
    Table table =
        new Table(
            "Two of "
                + Brokers.name()
                + ": "
                + PER_SECOND
                + " alerts and as many bulk messages a second cross the link for "
                + RUN_SECONDS
                + " s",
            "brokers",
            "alerts that came, %",
            "alerts' p50, ms",
            "alerts' p99, ms",
            "bulk delivered a second");
    measure(table, "stock", Brokers.stock(), Brokers.stock());
    measure(table, "Sluice, bulk at 5/s", Brokers.withPolicy(POLICY), Brokers.withPolicy(POLICY));
    table.print();
    Brokers.choose(chosen);
  }

  private static void measure(Table table, String name, Broker near, Broker far) throws Exception {
    try (near;
        far;
        Clients clients = new Clients()) {
      join(near, "near", far).start();
      join(far, "far", near).start();
      Reception alerts = new Reception();
      AtomicLong bulk = new AtomicLong();
      clients
          .consumer(far.nativeUrl(), null, "queue://bulk")
          .setMessageListener(any -> bulk.incrementAndGet());
      clients
          .consumer(far.nativeUrl(), null, "queue://alerts")
          .setMessageListener(alert -> record(alerts, alert));
      while (near.command("consumers bulk") == 0 || near.command("consumers alerts") == 0) {
        MILLISECONDS.sleep(50);
      }

      Session session = clients.session(near.nativeUrl(), null);
      send(session, WARM_UP_SECONDS);
      long from = System.nanoTime();
      long bulkBefore = bulk.get();
      send(session, RUN_SECONDS);
      long until = System.nanoTime();
      double bulkRate = 1e9 * (double) (bulk.get() - bulkBefore) / (double) (until - from);
      SECONDS.sleep(2);

      Brokers.requireNoFault(near);
      Brokers.requireNoFault(far);
      double[] latencies = alerts.latenciesOfThoseDue(from, until);
      int sent = RUN_SECONDS * PER_SECOND;
      table.row(
          name,
          Table.number(100.0 * latencies.length / sent, 0),
          Table.number(Reception.percentile(latencies, sent, 50), 1),
          Table.number(Reception.percentile(latencies, sent, 99), 1),
          Table.number(bulkRate, 1));
    }
  }

  private static Broker join(Broker broker, String name, Broker other) {
    return broker
        .with("name", name)
        .with("extension", "ArtemisLinks")
        .with("self", broker.url())
        .with("peers", "other=" + other.url());
  }

  private static void send(Session session, int seconds) throws Exception {
    try (MessageProducer bulk = session.createProducer(session.createQueue("bulk"));
        MessageProducer alerts = session.createProducer(session.createQueue("alerts"))) {
      bulk.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
      alerts.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
      long start = System.nanoTime();
      for (int i = 1; i <= seconds * PER_SECOND; i++) {
        bulk.send(session.createTextMessage("x".repeat(1000)));
        Message alert = session.createMessage();
        alert.setLongProperty("sentNanos", System.nanoTime());
        alerts.send(alert);
        NANOSECONDS.sleep(start + SECONDS.toNanos(i) / PER_SECOND - System.nanoTime());
      }
    }
  }

  private static void record(Reception alerts, Message alert) {
    try {
      alerts.record(System.nanoTime() - alert.getLongProperty("sentNanos"), 0, 0);
    } catch (JMSException e) {
      throw new IllegalStateException(e);
    }
  }
}
