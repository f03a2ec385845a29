package sluice.perf.benchmark;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import sluice.perf.support.Brokers;
import sluice.perf.support.Exercise;
import sluice.perf.support.Feed;
import sluice.perf.support.Jobs;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.ThinLink;
import sluice.testbed.Threads;

/**
 * One producer floods a capped ingress, while an important one sends at its own pace on another
 * connection.
 */
public final class IngressBenchmark {
  private static final double BYTES_PER_SECOND = 2e6;
  private static final Feed ALERTS = new Feed("alerts", 200, 1000);
  private static final int RUN_SECONDS = 8;

  private IngressBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "Ingress of 2 MB/s: one run each",
            "the flood",
            "bytes on both sockets, off by %",
            "important messages arrived, %",
            "their p99, ms");
    for (int bytes : List.of(500, 16_000)) {
      for (int mode : List.of(DeliveryMode.NON_PERSISTENT, DeliveryMode.PERSISTENT)) {
        once(table, bytes, mode);
      }
    }
    table.print();
  }

  private static void once(Table table, int bytes, int mode) throws Exception {
    String policy =
        "capacity: {ingress: 2 MB/s}\npolicies: [{when: {topic: alerts}, importance: critical}]";
    try (Exercise exercise = new Exercise();
        Clients clients = new Clients();
        Broker broker = Brokers.withPolicy(policy).start();
        ThinLink meter = ThinLink.unlimited(broker.port("tcp"))) {
      exercise.subscribe(broker.nativeUrl(), "all", "crew", ALERTS);
      clients.consumer(broker.nativeUrl(), null, "topic://bulk").setMessageListener(message -> {});
      Session flooding = clients.session(broker.nativeUrl(meter.port()), "flooding");
      AtomicBoolean running = new AtomicBoolean(true);
      Threads.start("flood", () -> flood(flooding, bytes, mode, running));
      exercise.warmUp(broker.nativeUrl());
      List<Long> taken = new ArrayList<>();
      exercise.run(
          broker.nativeUrl(meter.port()), RUN_SECONDS, () -> taken.add(meter.bytesReturned()));
      running.set(false);
      Brokers.requireNoFault(broker);
      double perSecond = (double) (taken.get(RUN_SECONDS - 1) - taken.get(0)) / (RUN_SECONDS - 1);
      Reception alerts = exercise.reception("all", ALERTS);
      table.row(
          Table.number(bytes, 0)
              + " B, "
              + (mode == DeliveryMode.PERSISTENT ? "waits for each answer" : "never waits"),
          Table.number(100 * perSecond / BYTES_PER_SECOND - 100, 1),
          Table.number(alerts.percentReceived(), 1),
          Table.number(alerts.latencyMillis(99), 1));
    }
  }

  private static void flood(Session session, int bytes, int mode, AtomicBoolean running)
      throws JMSException {
    MessageProducer producer = session.createProducer(session.createTopic("bulk"));
    try {
      while (running.get()) {
        producer.send(Jobs.create(session, bytes, 0), mode, Message.DEFAULT_PRIORITY, 0);
      }
    } catch (JMSException e) {
      if (running.get()) {
        throw e;
      }
    }
  }
}
