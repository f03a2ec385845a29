package sluice.perf.benchmark;

import static sluice.perf.support.Table.number;

import jakarta.jms.DeliveryMode;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.perf.support.Brokers;
import sluice.perf.support.Jobs;
import sluice.perf.support.Table;
import sluice.perf.support.WorkLoad;
import sluice.perf.support.WorkLoad.Period;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/** Work queues whose backlog is more than Sluice has memory for. */
public final class DeepQueueBenchmark {
  private static final String QUEUE = "jobs";
  private static final int EACH_TENANT = 150_000;
  private static final int FEED_MILLIS = 50;
  private static final int MILLION = 1_000_000;
  private static final int DRAINED = 200_000;

  private DeepQueueBenchmark() {}

  /**
   * Two tenants queue their jobs one after the other, in a heap of 192 MB. Workers take them while
   * a third sends a few, and then a consumer that does no work takes a part of the rest.
   */
  public static void runWithTwoTenants() throws Exception {
    Table table = new Table("Two deep tenants on " + Brokers.name(), "figure", "with Sluice");
    try (Broker broker = start("fair: {by: kind}", "192m", 48_000_000)) {
      WorkLoad load = new WorkLoad(broker, QUEUE);
      load.backlog("first", EACH_TENANT, 1).backlog("second", EACH_TENANT, 1);
      Period period = load.workers(4).feed("third", FEED_MILLIS, 1).measure(2, 15);
      load.stop();
      table.row(
          "workers: jobs a second",
          number(period.perSecond("first") + period.perSecond("second"), 0));
      table.row("workers: second tenant, %", number(period.percentOfJobs("second"), 1));
      table.row(
          "third tenant: p99 wait, ms", number(period.waitMillis("third", FEED_MILLIS, 99), 0));
      table.row("no work: second tenant, %", number(percentWithoutWork(broker), 1));
      Brokers.requireNoFault(broker);
    }
    table.print();
  }

  private static double percentWithoutWork(Broker broker) throws Exception {
    int count = 100_000;
    int second = 0;
    try (Clients clients = new Clients()) {
      MessageConsumer consumer = consumer(clients, broker);
      for (int taken = 0; taken < count; taken++) {
        second += "second".equals(Jobs.next(consumer).getStringProperty("kind")) ? 1 : 0;
      }
    }
    return 100.0 * second / count;
  }

  /** A million jobs wait in a heap of 512 MB, and a worker that does no work takes a fifth. */
  public static void runWithManyKeys() throws Exception {
    Table table =
        new Table("A million jobs on " + Brokers.name(), "keys", "jobs a second", "over stock");
    double stock = drainRate(null, 100_000);
    table.row("stock", number(stock, 0), "");
    for (int keys : List.of(10, 100_000)) {
      double rate = drainRate("fair: {by: key, weights: {'0': 2}}", keys);
      table.row(number(keys, 0), number(rate, 0), number(rate / stock, 2));
    }
    table.print();
  }

  private static double drainRate(@Nullable String setting, int keys) throws Exception {
    try (Broker broker = start(setting, "512m", 128_000_000);
        Clients clients = new Clients()) {
      fill(clients, broker, MILLION, (job, number) -> job.setIntProperty("key", number % keys));
      MessageConsumer consumer = consumer(clients, broker);
      long start = System.nanoTime();
      for (int taken = 0; taken < DRAINED; taken++) {
        Jobs.next(consumer);
      }
      double rate = DRAINED * 1e9 / (double) (System.nanoTime() - start);
      Brokers.requireNoFault(broker);
      return rate;
    }
  }

  private static Broker start(@Nullable String setting, String heap, long memory) throws Exception {
    Broker broker =
        setting == null ? Brokers.stock() : Brokers.withPolicy("policies: [{" + setting + "}]");
    return broker.withHeap(heap).with("persistent", true).with("memory", memory).start();
  }

  private static void fill(Clients clients, Broker broker, int count, Jobs.Touch touch)
      throws Exception {
    Jobs.fill(
        clients.connect(broker.nativeUrl(), null),
        QUEUE,
        count,
        20,
        DeliveryMode.PERSISTENT,
        touch);
  }

  private static MessageConsumer consumer(Clients clients, Broker broker) throws Exception {
    Session session = clients.session(broker.nativeUrl(), null);
    return session.createConsumer(session.createQueue(QUEUE));
  }
}
