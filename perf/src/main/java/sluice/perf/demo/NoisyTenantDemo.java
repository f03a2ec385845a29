package sluice.perf.demo;

import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.perf.support.WorkLoad;
import sluice.perf.support.WorkLoad.Period;
import sluice.testbed.Broker;

/** One tenant floods a queue of jobs that another also uses, without and with the agent. */
public final class NoisyTenantDemo {
  private static final int BACKLOG = 5000;
  private static final int WORKERS = 4;
  private static final int WORK_MILLIS = 20;
  private static final int FEED_MILLIS = 200;
  private static final int RUN_SECONDS = 5;

  private NoisyTenantDemo() {}

  public static void run() throws Exception {
    System.out.printf(
        "A noisy tenant: it has queued %,d jobs for %d workers, and a quiet tenant sends %d a second.%n",
        BACKLOG, WORKERS, 1000 / FEED_MILLIS);
    System.out.println("The policy is perf/policies/tenants.yaml.");
    Table table =
        new Table(
            "Jobs done each second, and how long the quiet tenant's jobs waited",
            "",
            "noisy tenant",
            "quiet tenant",
            "its p99 wait");
    addRow(table, "without Sluice", Brokers.stock());
    addRow(table, "with Sluice", Brokers.withPolicy(Brokers.policy("tenants.yaml")));
    table.print();
  }

  private static void addRow(Table table, String label, Broker unstarted) throws Exception {
    try (Broker broker = unstarted.start();
        WorkLoad load = new WorkLoad(broker, "jobs")) {
      Period period =
          load.backlog("noisy", BACKLOG, WORK_MILLIS)
              .workers(WORKERS)
              .feed("quiet", FEED_MILLIS, WORK_MILLIS)
              .measure(1, RUN_SECONDS);
      double waitMillis = period.waitMillis("quiet", FEED_MILLIS, 99);
      table.row(
          label,
          Table.number(period.perSecond("noisy"), 0),
          Table.number(period.perSecond("quiet"), 0),
          Double.isFinite(waitMillis) ? Table.number(waitMillis, 0) + " ms" : "still waiting");
    }
  }
}
