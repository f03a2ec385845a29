package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.JMSException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Jvm;
import sluice.testbed.Relay;
import sluice.testbed.Threads;
import sluice.testbed.fleet.Sharer;

/**
 * Three applications flood one stock broker, and share 1 MB/s. A subscriber counts their bodies.
 */
public final class BudgetBenchmark {
  private static final List<String> NAMES = List.of("one", "two", "three");
  private static final double RATE = 1e6;
  private static final int ROUNDS = 5;
  private static final int PHASE_MILLIS = 6000;
  private static final int STEP_MILLIS = 100;

  /** The steps that a rate is taken over, to tell when it is back. */
  private static final int WINDOW = 5;

  private static final String POLICY =
      """
      capacity: {send: 1 MB/s}
      fleet:
        control: %s
        budgets: {capacity: send, members: [one, two, three]}
      """;

  private BudgetBenchmark() {}

  public static void run() throws Exception {
    Path policy = Files.createTempFile("sluice-", ".yaml");
    List<Jvm> applications = new ArrayList<>();
    try (Broker broker = Brokers.stock().start();
        Clients clients = new Clients();
        Relay control = new Relay(broker.port("tcp"))) {
      Files.writeString(policy, POLICY.formatted(control.url("tcp")));
      AtomicLong bytes = count(clients, broker);
      for (String name : NAMES) {
        applications.add(Sharer.launch(policy, name, broker.nativeUrl()));
      }
      SECONDS.sleep(15);
      long start = System.nanoTime();
      long controlBytes = control.bytesCarried();
      List<Double> all = new ArrayList<>();
      List<Double> two = new ArrayList<>();
      List<Double> reused = new ArrayList<>();
      List<Double> worst = new ArrayList<>();
      for (int round = 0; round < ROUNDS; round++) {
        // The pause falls at another point of the period each time.
        MILLISECONDS.sleep(1000 / ROUNDS);
        applications.get(2).sendLine("pause");
        double[] paused = watch(bytes);
        applications.get(2).sendLine("go");
        double[] resumed = watch(bytes);
        all.add(100 * mean(resumed, 0, resumed.length));
        two.add(100 * mean(paused, paused.length / 2, paused.length));
        reused.add(secondsUntilReused(paused));
        worst.add(100 * Math.max(busiestSecond(paused), busiestSecond(resumed)));
      }
      Table table =
          new Table(
              "Three applications share 1 MB/s: median (range) of " + ROUNDS + " rounds",
              "figure",
              "value");
      table.row("all three send, % of the budget", Table.spread(all, 1));
      table.row("one has been idle for 3 s, %", Table.spread(two, 1));
      table.row("the busiest second, %", Table.spread(worst, 1));
      table.row("from its pause until the others use 95%, s", Table.spread(reused, 1));
      // The keeper's own notes stay in its JVM, and each other one passes the broker: in, then out.
      table.row(
          "a control message on the wire, bytes",
          Table.number(
              (double) (control.bytesCarried() - controlBytes)
                  / ((double) (System.nanoTime() - start) / 1e9)
                  / (2 * 2 * 2),
              0));
      table.print();
    } finally {
      applications.forEach(Jvm::close);
      Files.delete(policy);
    }
  }

  private static AtomicLong count(Clients clients, Broker broker) throws JMSException {
    AtomicLong bytes = new AtomicLong();
    for (String name : NAMES) {
      clients
          .consumer(broker.nativeUrl(), null, "topic://shared." + name)
          .setMessageListener(any -> bytes.addAndGet(Sharer.BYTES));
    }
    return bytes;
  }

  /** The share of the budget that each step has used. */
  private static double[] watch(AtomicLong bytes) {
    double[] shares = new double[PHASE_MILLIS / STEP_MILLIS];
    long start = System.nanoTime();
    long before = bytes.get();
    for (int step = 0; step < shares.length; step++) {
      Threads.sleepUntil(start + MILLISECONDS.toNanos((step + 1L) * STEP_MILLIS));
      long now = bytes.get();
      shares[step] = (double) (now - before) * 1000 / STEP_MILLIS / RATE;
      before = now;
    }
    return shares;
  }

  /** The start of the first window that has 95%. */
  private static double secondsUntilReused(double[] shares) {
    return IntStream.rangeClosed(0, shares.length - WINDOW)
        .filter(step -> mean(shares, step, step + WINDOW) >= 0.95)
        .mapToDouble(step -> step * STEP_MILLIS / 1000.0)
        .findFirst()
        .orElse(Double.POSITIVE_INFINITY);
  }

  private static double busiestSecond(double[] shares) {
    int second = 1000 / STEP_MILLIS;
    return IntStream.rangeClosed(0, shares.length - second)
        .mapToDouble(step -> mean(shares, step, step + second))
        .max()
        .orElseThrow();
  }

  private static double mean(double[] values, int from, int until) {
    return Arrays.stream(values, from, until).average().orElseThrow();
  }
}
