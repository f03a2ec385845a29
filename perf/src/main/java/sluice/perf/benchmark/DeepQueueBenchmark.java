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
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/** Work queues whose backlog is more than Sluice has memory for. */
public final class DeepQueueBenchmark {
  private static final String QUEUE = "jobs";
  private static final int EACH_TENANT = 150_000;
  private static final int MILLION = 1_000_000;
  private static final int DRAINED = 200_000;

  private DeepQueueBenchmark() {}

  /** Two tenants queue their jobs one after the other, in a heap of 192 MB. */
  public static void runWithTwoTenants() throws Exception {
    Table table =
        new Table("Two deep tenants on " + Brokers.name(), "jobs taken", "of the second tenant, %");
    try (Broker broker = start("fair: {by: key}", "192m", 48_000_000);
        Clients clients = new Clients()) {
      for (int tenant : List.of(0, 1)) {
        fill(clients, broker, EACH_TENANT, (job, number) -> job.setIntProperty("key", tenant));
      }
      MessageConsumer consumer = consumer(clients, broker);
      int second = 0;
      for (int taken = 1; taken <= EACH_TENANT; taken++) {
        second += Jobs.next(consumer).getIntProperty("key");
        if (taken == 100 || taken == 10_000 || taken == EACH_TENANT) {
          table.row(number(taken, 0), number(100.0 * second / taken, 1));
        }
      }
      Brokers.requireNoFault(broker);
    }
    table.print();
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
