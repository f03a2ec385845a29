package sluice.perf.benchmark;

import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/**
 * What a work-queue policy costs at its worst: workers that do no work take a backlog of persistent
 * jobs, whose tenant is a field in a JSON body. A stock and a managed broker take turns.
 */
public final class SortedQueueBenchmark {
  private static final String POLICY =
      """
      fields: {customer: {json: order.customer}}
      policies:
        - when: {queue: jobs}
          fair: {by: customer}
          limit: {in-flight: 10, per: {property: customer}}
      """;

  private static final int PAIRS = 5;
  private static final int WARM_UP_ROUNDS = 8;
  private static final int ROUNDS = 4;
  private static final int JOBS = 20_000;
  private static final int PER_COMMIT = 500;
  private static final int TENANTS = 100;
  private static final int WORKERS = 4;

  private SortedQueueBenchmark() {}

  public static Table table() {
    return new Table(
        "A sorted queue, no work: median (range) of " + PAIRS + " pairs",
        "broker",
        "stock, jobs a second",
        "rate over stock",
        "rate of sending, over stock");
  }

  public static Table fill(Table table) throws Exception {
    List<Double> stockRates = new ArrayList<>();
    List<Double> sending = new ArrayList<>();
    List<Double> working = new ArrayList<>();
    for (int pair = 0; pair < PAIRS; pair++) {
      try (Broker stock = Brokers.stock().with("persistent", true).start();
          Broker managed = Brokers.withPolicy(POLICY).with("persistent", true).start()) {
        double[] sent = new double[2];
        double[] taken = new double[2];
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
          for (int turn = 0; turn < 2; turn++) {
            int which = (round + turn) & 1;
            double sendSeconds = send(which == 0 ? stock : managed);
            double takeSeconds = take(which == 0 ? stock : managed);
            sent[which] += round < 0 ? 0 : sendSeconds;
            taken[which] += round < 0 ? 0 : takeSeconds;
          }
        }
        Brokers.requireNoFault(managed);
        stockRates.add(ROUNDS * JOBS / taken[0]);
        sending.add(sent[0] / sent[1]);
        working.add(taken[0] / taken[1]);
      }
    }
    table.row(
        Brokers.name(),
        Table.spread(stockRates, 0),
        Table.spread(working, 2),
        Table.spread(sending, 2));
    return table;
  }

  /** Builds the backlog, and returns the seconds that it took. */
  private static double send(Broker broker) throws JMSException {
    try (Clients clients = new Clients()) {
      Session session =
          clients.connect(broker.nativeUrl(), null).createSession(true, Session.SESSION_TRANSACTED);
      MessageProducer producer = session.createProducer(session.createQueue("jobs"));
      long start = System.nanoTime();
      for (int job = 1; job <= JOBS; job++) {
        producer.send(
            session.createTextMessage(
                "{\"order\": {\"id\": " + job + ", \"customer\": \"c" + job % TENANTS + "\"}}"));
        if (job % PER_COMMIT == 0) {
          session.commit();
        }
      }
      return (double) (System.nanoTime() - start) / 1e9;
    }
  }

  /** Has the workers take the backlog, and returns the seconds that it took. */
  private static double take(Broker broker) throws JMSException, InterruptedException {
    try (Clients clients = new Clients()) {
      List<Session> sessions = new ArrayList<>();
      for (int worker = 0; worker < WORKERS; worker++) {
        sessions.add(clients.session(broker.nativeUrl(), null));
      }
      CountDownLatch left = new CountDownLatch(JOBS);
      long start = System.nanoTime();
      for (Session session : sessions) {
        session
            .createConsumer(session.createQueue("jobs"))
            .setMessageListener(any -> left.countDown());
      }
      if (!left.await(2, TimeUnit.MINUTES)) {
        throw new IllegalStateException(left.getCount() + " jobs did not come");
      }
      return (double) (System.nanoTime() - start) / 1e9;
    }
  }
}
