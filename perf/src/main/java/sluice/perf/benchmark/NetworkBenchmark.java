package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import sluice.perf.support.Brokers;
import sluice.perf.support.Jobs;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/** Two Classic brokers in a network, a worker on each, and a queue that the policy sorts. */
public final class NetworkBenchmark {
  private static final String POLICY =
      "policies: [{when: {queue: jobs, selector: urgent}, importance: high}]";
  private static final int JOBS = 400;
  private static final int WORK_MILLIS = 50;
  private static final int REPEATS = 3;

  private record Result(double seconds, int local) {}

  private NetworkBenchmark() {}

  public static void run() throws Exception {
    if (Brokers.kind().isArtemis()) {
      return;
    }
    List<Result> stock = new ArrayList<>();
    List<Result> managed = new ArrayList<>();
    List<Double> ratios = new ArrayList<>();
    for (int repeat = 0; repeat < REPEATS; repeat++) {
      stock.add(once(Brokers.stock(), Brokers.stock()));
      managed.add(once(Brokers.withPolicy(POLICY), Brokers.withPolicy(POLICY)));
      ratios.add(managed.get(repeat).seconds() / stock.get(repeat).seconds());
    }
    Table table =
        new Table(
            "Network: median (range) of " + REPEATS + " runs",
            "setup",
            "jobs done by the local worker",
            "seconds",
            "over stock");
    row(table, "stock", stock, "1");
    row(table, "Sluice", managed, Table.spread(ratios, 3));
    table.print();
  }

  private static void row(Table table, String setup, List<Result> runs, String ratio) {
    table.row(
        setup,
        Table.spread(runs.stream().map(run -> (double) run.local()).toList(), 0),
        Table.spread(runs.stream().map(Result::seconds).toList(), 2),
        ratio);
  }

  private static Result once(Broker one, Broker other) throws Exception {
    try (Broker far = other.with("name", "far").with("persistent", true).start();
        Broker near =
            one.with("persistent", true)
                .with("extension", "ClassicOperations")
                .with("bridge-to", far.url())
                .with("duplex", true)
                .start();
        Clients clients = new Clients()) {
      CountDownLatch done = new CountDownLatch(JOBS);
      AtomicInteger local = work(clients, near, done);
      work(clients, far, done);
      while (near.command("consumers queue://jobs") < 2) {
        Jobs.work(20);
      }
      Session session = clients.session(near.url(), null);
      MessageProducer producer = session.createProducer(session.createQueue("jobs"));
      long start = System.nanoTime();
      for (int number = 0; number < JOBS; number++) {
        Message job = Jobs.create(session, 1000, start);
        job.setBooleanProperty("urgent", number % 20 == 19);
        producer.send(job);
      }
      if (!done.await(60, SECONDS)) {
        throw new IllegalStateException(done.getCount() + " jobs never came");
      }
      Brokers.requireNoFault(near);
      return new Result((System.nanoTime() - start) / 1e9, local.get());
    }
  }

  private static AtomicInteger work(Clients clients, Broker broker, CountDownLatch done)
      throws JMSException {
    AtomicInteger count = new AtomicInteger();
    clients
        .consumer(broker.url(), null, "queue://jobs")
        .setMessageListener(
            job -> {
              Jobs.work(WORK_MILLIS);
              count.incrementAndGet();
              done.countDown();
            });
    return count;
  }
}
