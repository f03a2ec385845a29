package sluice.perf.benchmark;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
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
  private static final int SAMPLES = 200;
  private static final int RUN_SECONDS = 8;

  private IngressBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "Ingress of 2 MB/s: one run each",
            "the flood",
            "bytes taken in, off by %",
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
        Broker broker = Brokers.withPolicy(policy).start()) {
      double floodBytes = wireBytes(broker, "bulk", bytes, mode);
      double alertBytes =
          wireBytes(broker, ALERTS.topic(), ALERTS.bytes(), DeliveryMode.NON_PERSISTENT);
      exercise.subscribe(broker.nativeUrl(), "all", "crew", ALERTS);
      Reception alerts = exercise.reception("all", ALERTS);
      AtomicLong flooded = new AtomicLong();
      clients
          .consumer(broker.nativeUrl(), null, "topic://bulk")
          .setMessageListener(message -> flooded.incrementAndGet());
      Session flooding = clients.session(broker.nativeUrl(), "flooding");
      AtomicBoolean running = new AtomicBoolean(true);
      Threads.start("flood", () -> flood(flooding, bytes, mode, running));
      exercise.warmUp(broker.nativeUrl());
      List<Double> taken = new ArrayList<>();
      exercise.run(
          broker.nativeUrl(),
          RUN_SECONDS,
          () ->
              taken.add(
                  floodBytes * (double) flooded.get() + alertBytes * (double) alerts.received()));
      running.set(false);
      Brokers.requireNoFault(broker);
      double perSecond = (taken.get(RUN_SECONDS - 1) - taken.get(0)) / (RUN_SECONDS - 1);
      table.row(
          Table.number(bytes, 0)
              + " B, "
              + (mode == DeliveryMode.PERSISTENT ? "waits for each answer" : "never waits"),
          Table.number(100 * perSecond / BYTES_PER_SECOND - 100, 1),
          Table.number(alerts.percentReceived(), 1),
          Table.number(alerts.latencyMillis(99), 1));
    }
  }

  /**
   * Counted on a socket beforehand. During a flood, megabytes of socket buffers would blur the
   * count.
   */
  private static double wireBytes(Broker broker, String topic, int bytes, int mode)
      throws Exception {
    try (ThinLink meter = ThinLink.unlimited(broker.port("tcp"));
        Clients clients = new Clients()) {
      Session session = clients.session(broker.nativeUrl(meter.port()), "measured");
      MessageProducer producer = session.createProducer(session.createTopic(topic));
      long before = meter.bytesReturned();
      for (int i = 0; i < SAMPLES; i++) {
        producer.send(Jobs.create(session, bytes, 0), mode, Message.DEFAULT_PRIORITY, 0);
      }
      session.createTemporaryQueue(); // A round trip behind them.
      return (double) (meter.bytesReturned() - before) / SAMPLES;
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
