package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.DeliveryMode;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.perf.support.Brokers;
import sluice.perf.support.Jobs;
import sluice.perf.support.Policies;
import sluice.perf.support.Table;
import sluice.perf.support.Usage;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/** What a backlog of a million adds to the heap with the agent, beyond what it adds without. */
public final class MillionBenchmark {
  private static final int MESSAGES = 1_000_000;
  private static final int TENANTS = 1000;
  private static final String EACH = "policies:\n  - {when: {queue: load.>}, %s}\n";

  private record Rule(String label, String policy) {}

  private MillionBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "Heap for each message of a backlog of a million, over stock, B: one run each",
            "the queue is",
            "in memory",
            "on disk");
    double inMemory = bytesEach(null, false);
    double onDisk = bytesEach(null, true);
    table.row("(the stock broker's own)", Table.number(inMemory, 1), Table.number(onDisk, 1));
    for (Rule rule :
        List.of(
            new Rule("sorted", EACH.formatted("importance: low") + Policies.SELECTING),
            new Rule("fair among " + TENANTS, EACH.formatted("fair: {by: tenant}")),
            new Rule("replacing, with no two alike", EACH.formatted("replace: {by: number}")))) {
      table.row(
          rule.label(),
          Table.number(bytesEach(rule.policy(), false) - inMemory, 1),
          Table.number(bytesEach(rule.policy(), true) - onDisk, 1));
    }
    table.print();
  }

  private static double bytesEach(@Nullable String policy, boolean onDisk) throws Exception {
    Broker unstarted = policy == null ? Brokers.stock() : Brokers.withPolicy(policy);
    unstarted.withHeap("4g").with("memory", onDisk ? 16_000_000 : 3_000_000_000L);
    if (onDisk) {
      unstarted.with("persistent", true);
    }
    try (Broker broker = unstarted.start();
        Clients clients = new Clients()) {
      int mode = onDisk ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT;
      // A first tenth fills the memory of a broker that pages, and every cache.
      fill(clients, broker, 0, MESSAGES / 10, mode);
      long before = Usage.heapBytes(broker.jvm());
      fill(clients, broker, MESSAGES / 10, MESSAGES - MESSAGES / 10, mode);
      long after = Usage.heapBytes(broker.jvm());
      if (broker.count("load.test") != MESSAGES) {
        throw new IllegalStateException("the backlog is " + broker.count("load.test"));
      }
      Brokers.requireNoFault(broker);
      return (double) (after - before) / (0.9 * MESSAGES);
    }
  }

  private static void fill(Clients clients, Broker broker, int first, int count, int mode)
      throws Exception {
    Jobs.fill(
        clients.connect(broker.nativeUrl(), null),
        "load.test",
        count,
        20,
        mode,
        (job, number) -> {
          job.setIntProperty("number", first + number);
          job.setIntProperty("tenant", number % TENANTS);
        });
    SECONDS.sleep(1);
  }
}
