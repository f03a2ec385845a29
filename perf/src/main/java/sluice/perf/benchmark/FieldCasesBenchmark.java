package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.Connection;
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
import sluice.testbed.Threads;

/**
 * The field cases about backlogs, at their full size. Each waits from the moment that the important
 * jobs begin to be sent.
 */
public final class FieldCasesBenchmark {
  private static final String POLICY =
      """
      policies:
        - {when: {queue: requests, selector: urgent}, importance: high}
        - {when: {queue: ranked}, importance: jms-priority}
        - {when: {queue: media, selector: urgent}, importance: high}
        - {when: {queue: tenants}, fair: {by: urgent}}
      """;

  private record Case(
      String label,
      String queue,
      int backlog,
      int bytes,
      int important,
      int workMillis,
      @Nullable String selector) {}

  private FieldCasesBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table("Field cases: one run each", "until the last important job starts", "ms");
    for (Case each :
        List.of(
            new Case("1 behind 10,000 jobs of 50 ms", "requests", 10_000, 1000, 1, 50, null),
            new Case(
                "10 at priority 9 behind 50,000 of 10 KB at priority 1",
                "ranked",
                50_000,
                10_000,
                10,
                5,
                null),
            new Case(
                "20 images behind 5,000 videos, for a worker that selects them",
                "media",
                5000,
                1000,
                20,
                0,
                "urgent = true"),
            new Case(
                "a tenant's 5 behind another's 20,000, at 10 a second",
                "tenants",
                20_000,
                1000,
                5,
                100,
                null))) {
      table.row(each.label(), Table.number(waitMillis(each), 0));
    }
    table.print();
  }

  private static double waitMillis(Case given) throws Exception {
    try (Broker broker = Brokers.withPolicy(POLICY).with("persistent", true).start();
        Clients clients = new Clients()) {
      Connection producer = clients.connect(broker.nativeUrl(), null);
      Jobs.fill(
          producer,
          given.queue(),
          given.backlog(),
          given.bytes(),
          DeliveryMode.PERSISTENT,
          (job, number) -> job.setJMSPriority(given.queue().equals("ranked") ? 1 : 4));
      Session session = clients.session(broker.nativeUrl(), null);
      MessageConsumer worker =
          session.createConsumer(session.createQueue(given.queue()), given.selector());
      long start = System.nanoTime() + SECONDS.toNanos(2);
      Threads.start(
          "important",
          () -> {
            Threads.sleepUntil(start);
            Jobs.fill(
                producer,
                given.queue(),
                given.important(),
                given.bytes(),
                DeliveryMode.PERSISTENT,
                (job, number) -> {
                  job.setBooleanProperty("urgent", true);
                  job.setJMSPriority(given.queue().equals("ranked") ? 9 : 4);
                });
          });
      for (int left = given.important();
          (left -= Jobs.next(worker).getBooleanProperty("urgent") ? 1 : 0) > 0; ) {
        Jobs.work(given.workMillis());
      }
      double millis = (double) (System.nanoTime() - start) / 1e6;
      Brokers.requireNoFault(broker);
      return millis;
    }
  }
}
