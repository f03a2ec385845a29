package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import sluice.perf.support.Brokers;
import sluice.perf.support.Jobs;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/**
 * One worker is far behind on a queue, to which urgent jobs are sent too. Only a property tells
 * them apart.
 */
public final class BacklogBenchmark {
  private static final String POLICY =
      "policies: [{when: {queue: jobs.>, selector: urgent}, importance: high}]";
  private static final int BACKLOG = 20_000;
  private static final int BYTES = 1000;
  private static final int WORK_MILLIS = 5;
  private static final int BATCH = 50;
  private static final int URGENT_PERIOD_MILLIS = 47;
  private static final int WARM_UP_SECONDS = 4;
  private static final int RUN_SECONDS = 10;
  private static final int REPEATS = 5;
  private static final int DRAINS = 21;

  private enum Worker {
    EACH("acknowledges each", Session.AUTO_ACKNOWLEDGE),
    TRANSACTED("commits every " + BATCH, Session.SESSION_TRANSACTED),
    CLIENT("acknowledges every " + BATCH, Session.CLIENT_ACKNOWLEDGE);

    final String label;
    final int mode;

    Worker(String label, int mode) {
      this.label = label;
      this.mode = mode;
    }
  }

  private record Result(double perSecond, Reception urgent) {}

  private BacklogBenchmark() {}

  public static Table table() {
    return new Table(
        "Urgent jobs behind a backlog: median (range) of " + REPEATS + " pairs",
        "broker",
        "worker",
        "urgent arrived on stock, %",
        "with Sluice, %",
        "their p99, ms",
        "jobs a second, over stock");
  }

  public static Table fill(Table table) throws Exception {
    return fill(table, Worker.EACH);
  }

  public static void runWithBatches() throws Exception {
    fill(fill(table(), Worker.TRANSACTED), Worker.CLIENT).print();
  }

  private static Table fill(Table table, Worker worker) throws Exception {
    List<Result> stock = new ArrayList<>();
    List<Result> managed = new ArrayList<>();
    List<Double> ratios = new ArrayList<>();
    for (int repeat = 0; repeat < REPEATS; repeat++) {
      stock.add(once(Brokers.stock(), worker));
      managed.add(once(Brokers.withPolicy(POLICY), worker));
      ratios.add(managed.get(repeat).perSecond() / stock.get(repeat).perSecond());
    }
    table.row(
        Brokers.name(),
        worker.label,
        spread(stock, Reception::percentReceived),
        spread(managed, Reception::percentReceived),
        spread(managed, urgent -> urgent.latencyMillis(99)),
        Table.spread(ratios, 3));
    return table;
  }

  /**
   * A consumer that does no work takes whole backlogs from a stock and a managed broker in turn.
   */
  public static void runWithoutWork() throws Exception {
    Table table =
        new Table(
            "Backlog, no work: median (range) of " + DRAINS + " rounds",
            "messages",
            "stock, a second",
            "with Sluice, over stock");
    try (Broker stock = Brokers.stock().with("persistent", true).start();
        Broker managed = Brokers.withPolicy(POLICY).with("persistent", true).start()) {
      for (int mode : List.of(DeliveryMode.PERSISTENT, DeliveryMode.NON_PERSISTENT)) {
        List<Double> rates = new ArrayList<>();
        List<Double> ratios = new ArrayList<>();
        for (int round = -3; round < DRAINS; round++) {
          double before = drainRate(stock, mode);
          double after = drainRate(managed, mode);
          if (round >= 0) {
            rates.add(before);
            ratios.add(after / before);
          }
        }
        table.row(
            mode == DeliveryMode.PERSISTENT ? "persistent" : "not persistent",
            Table.spread(rates, 0),
            Table.spread(ratios, 2));
      }
      Brokers.requireNoFault(managed);
    }
    table.print();
  }

  private static String spread(List<Result> runs, Function<Reception, Double> figure) {
    return Table.spread(runs.stream().map(Result::urgent).map(figure).toList(), 1);
  }

  private static Result once(Broker unstarted, Worker worker) throws Exception {
    try (Broker broker = unstarted.with("persistent", true).start();
        Clients clients = new Clients()) {
      Jobs.fill(
          clients.connect(broker.nativeUrl(), null),
          "jobs.a",
          BACKLOG,
          BYTES,
          DeliveryMode.PERSISTENT,
          Jobs.UNTOUCHED);
      Session session =
          clients
              .connect(broker.nativeUrl(), null)
              .createSession(worker == Worker.TRANSACTED, worker.mode);
      Session sender = clients.session(broker.nativeUrl(), null);
      MessageConsumer consumer = session.createConsumer(session.createQueue("jobs.a"));
      long start = System.nanoTime() + SECONDS.toNanos(WARM_UP_SECONDS);
      long end = start + SECONDS.toNanos(RUN_SECONDS);
      Reception urgent = new Reception();
      Thread sending = Threads.start("urgent", () -> sendUrgent(sender, start, end, urgent));
      int measured = 0;
      for (int taken = 1, routine = 0; System.nanoTime() < end + SECONDS.toNanos(1); taken++) {
        Message job = Jobs.next(consumer);
        if (job.getBooleanProperty("measured")) {
          urgent.record(Jobs.ageNanos(job));
        } else if (!job.getBooleanProperty("urgent") && job.getIntProperty("number") != routine++) {
          throw new IllegalStateException("routine jobs came out of order");
        }
        Jobs.work(WORK_MILLIS);
        measured += System.nanoTime() > start && System.nanoTime() <= end ? 1 : 0;
        if (taken % BATCH == 0 && worker == Worker.TRANSACTED) {
          session.commit();
        } else if (taken % BATCH == 0 && worker == Worker.CLIENT) {
          job.acknowledge();
        }
      }
      sending.join();
      Brokers.requireNoFault(broker);
      return new Result((double) measured / RUN_SECONDS, urgent);
    }
  }

  private static void sendUrgent(Session session, long start, long end, Reception reception)
      throws JMSException {
    MessageProducer producer = session.createProducer(session.createQueue("jobs.a"));
    for (long due = System.nanoTime();
        due < end;
        due += MILLISECONDS.toNanos(URGENT_PERIOD_MILLIS)) {
      Threads.sleepUntil(due);
      Message job = Jobs.create(session, BYTES, due);
      job.setBooleanProperty("urgent", true);
      job.setBooleanProperty("measured", due >= start);
      reception.expect(due >= start ? 1 : 0);
      producer.send(job);
    }
  }

  private static double drainRate(Broker broker, int mode) throws Exception {
    try (Clients clients = new Clients()) {
      Jobs.fill(
          clients.connect(broker.nativeUrl(), null),
          "jobs.b",
          BACKLOG,
          BYTES,
          mode,
          Jobs.UNTOUCHED);
      Session session = clients.session(broker.nativeUrl(), null);
      long start = System.nanoTime();
      MessageConsumer consumer = session.createConsumer(session.createQueue("jobs.b"));
      for (int taken = 0; taken < BACKLOG; taken++) {
        Jobs.next(consumer);
      }
      return BACKLOG * 1e9 / (double) (System.nanoTime() - start);
    }
  }
}
