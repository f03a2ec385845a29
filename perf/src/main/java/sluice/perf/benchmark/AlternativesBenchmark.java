package sluice.perf.benchmark;

import io.github.bucket4j.Bucket;
import io.github.resilience4j.ratelimiter.RateLimiter;
import io.github.resilience4j.ratelimiter.RateLimiterConfig;
import jakarta.jms.JMSException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import sluice.perf.support.Brokers;
import sluice.perf.support.Jobs;
import sluice.perf.support.Table;
import sluice.perf.support.WorkLoad;
import sluice.perf.support.WorkLoad.Period;
import sluice.testbed.Broker;

/**
 * Sluice beside what an expert would do instead, on the same work. Four workers commit after each
 * job of 5 ms. They have a backlog of one kind of job, and a few of another kind keep arriving.
 */
public final class AlternativesBenchmark {
  private static final String POLICY =
      """
      policies:
        - {when: {queue: urgent, selector: "kind = 'few'"}, importance: high}
        - {when: {queue: tenants}, fair: {by: kind}}
        - {when: {queue: limited, selector: "kind = 'many'"}, limit: {rate: 10/s}}
      """;

  private static final String MANY = "many";
  private static final String FEW = "few";
  private static final int RUNS = 3;
  private static final int WORKERS = 4;
  private static final int BACKLOG = 6000;
  private static final int WORK_MILLIS = 5;
  private static final int FEED_MILLIS = 23;
  private static final int LIMIT_PER_SECOND = 10;
  private static final int WARM_UP_SECONDS = 2;
  private static final int SECONDS = 4;

  /** Fills the queues, and starts the workers and the feed. */
  private interface Arrangement {
    void start(WorkLoad load) throws JMSException;
  }

  private record Setup(String trouble, String cure, Broker broker, String queue, Arrangement how) {}

  private AlternativesBenchmark() {}

  public static Table table() {
    return new Table(
        "Sluice and its alternatives: median (range) of " + RUNS + " runs",
        "broker",
        "trouble",
        "cure",
        "p99 wait, ms",
        "backlog jobs a second");
  }

  public static Table fill(Table table) throws Exception {
    Map<Setup, List<Period>> results = new LinkedHashMap<>();
    try (Broker stock = Brokers.stock().with("persistent", true).start();
        // Classic does not reorder the messages that it has paged in, so its page is kept short.
        Broker tuned =
            Brokers.stock()
                .with("persistent", true)
                .with("prioritized", true)
                .with("max-page-size", WORKERS)
                .start();
        Broker deep =
            Brokers.stock().with("persistent", true).with("max-page-size", 2 * BACKLOG).start();
        Broker managed = Brokers.withPolicy(POLICY).with("persistent", true).start()) {
      List<Setup> setups = setups(stock, tuned, deep, managed);
      for (int run = 0; run < RUNS; run++) {
        for (Setup setup : setups) {
          try (WorkLoad load = new WorkLoad(setup.broker(), setup.queue())) {
            setup.how().start(load);
            results
                .computeIfAbsent(setup, key -> new ArrayList<>())
                .add(load.measure(WARM_UP_SECONDS, SECONDS));
          }
        }
      }
    }
    results.forEach(
        (setup, runs) ->
            table.row(
                Brokers.name(),
                setup.trouble(),
                setup.cure(),
                spread(runs, run -> run.waitMillis(FEW, FEED_MILLIS, 99)),
                spread(runs, run -> run.perSecond(MANY))));
    return table;
  }

  private static String spread(List<Period> runs, Function<Period, Double> figure) {
    return Table.spread(runs.stream().map(figure).toList(), 0);
  }

  private static List<Setup> setups(Broker stock, Broker tuned, Broker deep, Broker managed) {
    String least = Brokers.leastPrefetch();
    List<Setup> all = new ArrayList<>();
    all.add(new Setup("urgent", "Sluice", managed, "urgent", AlternativesBenchmark::unchanged));
    all.add(
        new Setup(
            "urgent",
            "JMS priority",
            tuned,
            "priorities",
            load ->
                load.backlog(MANY, BACKLOG, WORK_MILLIS)
                    .listeners(WORKERS, least, kind -> {}, "priorities")
                    .feed(
                        "priorities",
                        FEW,
                        FEED_MILLIS,
                        WORK_MILLIS,
                        (job, number) -> job.setJMSPriority(9))));
    all.add(new Setup("tenant", "Sluice", managed, "tenants", AlternativesBenchmark::unchanged));
    all.add(
        new Setup(
            "tenant",
            "a queue each",
            stock,
            "noisy",
            load ->
                load.backlog(MANY, BACKLOG, WORK_MILLIS)
                    .listeners(WORKERS, least, kind -> {}, "noisy", "quiet")
                    .feed("quiet", FEW, FEED_MILLIS, WORK_MILLIS, Jobs.UNTOUCHED)));
    all.add(
        new Setup(
            "tenant",
            "a selector each",
            deep,
            "selected",
            load ->
                load.backlog(MANY, BACKLOG, WORK_MILLIS)
                    .listeners(
                        WORKERS,
                        least,
                        kind -> {},
                        "selected where kind = 'many'",
                        "selected where kind = 'few'")
                    .feed(FEW, FEED_MILLIS, WORK_MILLIS)));
    all.add(
        new Setup(
            "tenant",
            "a message group each",
            stock,
            "groups",
            load ->
                load.backlog(MANY, BACKLOG, WORK_MILLIS, inGroup(MANY))
                    .listeners(WORKERS, "", kind -> {}, "groups")
                    .feed("groups", FEW, FEED_MILLIS, WORK_MILLIS, inGroup(FEW))));
    all.add(new Setup("limit", "Sluice", managed, "limited", AlternativesBenchmark::unchanged));
    all.add(
        new Setup(
            "limit",
            "Resilience4j, same queue",
            stock,
            "shared",
            load ->
                load.backlog(MANY, BACKLOG, WORK_MILLIS)
                    .listeners(WORKERS, least, resilience4j(), "shared")
                    .feed(FEW, FEED_MILLIS, WORK_MILLIS)));
    all.add(
        new Setup(
            "limit", "Bucket4j, own queue", stock, "own", load -> apart(load, least, bucket4j())));
    all.add(
        new Setup(
            "limit",
            "Resilience4j, own queue",
            stock,
            "own",
            load -> apart(load, least, resilience4j())));
    if (Brokers.kind().isArtemis()) {
      String paced = "?consumerMaxRate=" + LIMIT_PER_SECOND;
      all.add(
          new Setup(
              "limit",
              "`consumerMaxRate`, own queue",
              stock,
              "own",
              load -> apart(load, paced, kind -> {})));
    }
    return all;
  }

  private static void unchanged(WorkLoad load) throws JMSException {
    load.backlog(MANY, BACKLOG, WORK_MILLIS)
        .listeners(WORKERS, "", kind -> {}, load.queue())
        .feed(FEW, FEED_MILLIS, WORK_MILLIS);
  }

  /** The limited jobs have a queue and one of the workers to themselves. */
  private static void apart(WorkLoad load, String options, WorkLoad.Limiter limiter)
      throws JMSException {
    load.backlog(MANY, BACKLOG, WORK_MILLIS)
        .listeners(1, options, limiter, load.queue())
        .listeners(WORKERS - 1, "", kind -> {}, "others")
        .feed("others", FEW, FEED_MILLIS, WORK_MILLIS, Jobs.UNTOUCHED);
  }

  private static Jobs.Touch inGroup(String group) {
    return (job, number) -> job.setStringProperty("JMSXGroupID", group);
  }

  private static WorkLoad.Limiter resilience4j() {
    RateLimiter limiter =
        RateLimiter.of(
            MANY,
            RateLimiterConfig.custom()
                .limitForPeriod(1)
                .limitRefreshPeriod(Duration.ofSeconds(1).dividedBy(LIMIT_PER_SECOND))
                .timeoutDuration(Duration.ofMinutes(1))
                .build());
    return kind -> {
      if (kind.equals(MANY)) {
        RateLimiter.waitForPermission(limiter);
      }
    };
  }

  private static WorkLoad.Limiter bucket4j() {
    Bucket bucket =
        Bucket.builder()
            .addLimit(
                limit -> limit.capacity(1).refillGreedy(LIMIT_PER_SECOND, Duration.ofSeconds(1)))
            .build();
    return kind -> bucket.asBlocking().consumeUninterruptibly(1);
  }
}
