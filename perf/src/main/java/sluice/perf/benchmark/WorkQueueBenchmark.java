package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.perf.support.Table.number;

import java.util.LinkedHashMap;
import java.util.Map;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.perf.support.WorkLoad;
import sluice.perf.support.WorkLoad.Period;
import sluice.testbed.Broker;

/** The troubles inside one queue of jobs, on a stock broker and then with a work-queue policy. */
public final class WorkQueueBenchmark {
  private static final String POLICY =
      """
      policies:
        - {when: {queue: tenants}, limit: {rate: 10/s, per: {property: kind}}}
        - {when: {queue: exports, selector: "kind = 'export'"}, limit: {rate: 2/s}}
        - {when: {selector: "kind = 'urgent'"}, importance: high}
        - {when: {queue: time}, fair: {by: kind, cost: time}}
        - {when: {queue: weights}, fair: {by: kind, weights: {gold: 3}, cost: time}}
        - {when: {queue: guarantee, selector: "kind = 'routine'"}, guarantee: 10%}
        - {when: {queue: outage}, breaker: true}
      """;

  private static final int WARM_UP_SECONDS = 2;
  private static final int SECONDS_MEASURED = 8;
  private static final int FEED_MILLIS = 125;
  private static final int WORKERS = 4;
  private static final int SHORT_MILLIS = 4;
  private static final int LONG_MILLIS = 50 * SHORT_MILLIS;

  private final Broker broker;
  private final Map<String, String> figures = new LinkedHashMap<>();

  private WorkQueueBenchmark(Broker broker) {
    this.broker = broker;
  }

  public static void run() throws Exception {
    Map<String, String> stock = figuresOf(Brokers.stock());
    Map<String, String> managed = figuresOf(Brokers.withPolicy(POLICY));
    Table table = new Table("Work queues on " + Brokers.name(), "figure", "stock", "with Sluice");
    stock.forEach((name, figure) -> table.row(name, figure, managed.getOrDefault(name, "")));
    table.print();
  }

  private static Map<String, String> figuresOf(Broker unstarted) throws Exception {
    try (Broker broker = unstarted.with("persistent", true).start()) {
      WorkQueueBenchmark run = new WorkQueueBenchmark(broker);
      run.shares("time", "slow", "quick");
      run.shares("weights", "gold", "free");
      run.guarantee();
      run.limit("tenants", "noisy", "10/s for each tenant");
      run.limit("exports", "export", "2/s for exports");
      run.longJobs();
      run.outage();
      return run.figures;
    }
  }

  private void limit(String queue, String limited, String label) throws Exception {
    try (WorkLoad load = new WorkLoad(broker, queue)) {
      load.backlog(limited, 2000, 10).workers(1).feed("other", FEED_MILLIS, 1);
      Period period = load.measure(WARM_UP_SECONDS, SECONDS_MEASURED);
      figures.put(label + ": limited jobs a second", number(period.perSecond(limited), 1));
      figures.put(
          label + ": p99 wait of the others, ms",
          number(period.waitMillis("other", FEED_MILLIS, 99), 0));
    }
  }

  private void longJobs() throws Exception {
    try (WorkLoad load = new WorkLoad(broker, "long")) {
      load.backlog("routine", 200, 3000).workers(2).feed("urgent", 3700, 1);
      long from = System.nanoTime();
      Period period = load.measure(0, 18);
      // Those of the first 12 s have had the time of two jobs.
      Period early = new Period(period.done(), from, from + SECONDS.toNanos(12));
      figures.put(
          "jobs of 3 s: longest wait of an urgent one, ms",
          number(early.waitMillis("urgent", 3700, 100), 0));
    }
  }

  private void shares(String queue, String slow, String quick) throws Exception {
    try (WorkLoad load = new WorkLoad(broker, queue)) {
      load.backlog(slow, 1000, LONG_MILLIS).backlog(quick, 10_000, SHORT_MILLIS).workers(WORKERS);
      Period period = load.measure(WARM_UP_SECONDS, SECONDS_MEASURED);
      figures.put(
          queue + ": " + slow + "'s share of the time, %", number(period.percentOfTime(slow), 1));
      figures.put(queue + ": workers busy, %", number(period.percentBusy(WORKERS), 1));
    }
  }

  private void guarantee() throws Exception {
    try (WorkLoad load = new WorkLoad(broker, "guarantee")) {
      load.backlog("urgent", 10_000, SHORT_MILLIS).backlog("routine", 1000, LONG_MILLIS);
      Period period = load.workers(WORKERS).measure(WARM_UP_SECONDS, SECONDS_MEASURED);
      figures.put("guarantee: routine jobs, %", number(period.percentOfJobs("routine"), 1));
      figures.put("guarantee: workers busy, %", number(period.percentBusy(WORKERS), 1));
    }
  }

  /** Long enough for both brokers and their clients to give up on some jobs. */
  private void outage() throws Exception {
    int jobs = 200;
    try (WorkLoad load = new WorkLoad(broker, "outage")) {
      load.setFailing(true);
      load.backlog("job", jobs, 1).workers(2);
      SECONDS.sleep(15);
      load.setFailing(false);
      Period after = load.measure(0, 6);
      figures.put("outage: jobs lost, of " + jobs, number(jobs - after.done().size(), 0));
      figures.put(
          "outage: half of the jobs done after, ms",
          number(
              after.done().size() <= jobs / 2
                  ? Double.POSITIVE_INFINITY
                  : (double) (after.done().get(jobs / 2).endNanos() - after.fromNanos()) / 1e6,
              0));
    }
  }
}
