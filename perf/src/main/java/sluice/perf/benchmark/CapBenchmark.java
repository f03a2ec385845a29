package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.IntUnaryOperator;
import sluice.perf.support.Audience;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Reports;
import sluice.testbed.ThinLink;
import sluice.testbed.Threads;

/**
 * Three times as many subscribers as a link can serve at the target rate. Halfway, the link halves,
 * and no file says so.
 */
public final class CapBenchmark {
  private static final double LINK_RATE = 1e6;
  private static final int TARGET = 50;
  private static final int PUBLISHED_PER_SECOND = 60;
  private static final int BYTES = 400;
  private static final int MEAN_PAUSE_MILLIS = 500;

  // In periods, which are a second long.
  private static final int MEAN_LIFE = 10;
  private static final int SETTLING = 15;
  private static final int PHASE = 35;
  private static final int TRIAL = 8;

  private static final String POLICY =
      "capacity: {dispatch: auto}\nreport: {http: %d}\nsubscribers: {max: %d%s}";

  enum Variant {
    UNCONTROLLED(""),
    FIXED(""),
    THRESHOLD(""),
    P(", control: {target: 50/s, period: 1 s, law: p}"),
    PI(", control: {target: 50/s, period: 1 s}");

    final String control;

    Variant(String control) {
      this.control = control;
    }
  }

  private record Period(double cap, long messages, double seatSeconds, long linkBytes) {
    double rate() {
      return (double) messages / seatSeconds;
    }
  }

  private CapBenchmark() {}

  public static void run() throws Exception {
    run(Variant.values());
  }

  static void run(Variant... variants) throws Exception {
    int[] best = new int[2];
    try (Broker broker = Brokers.withPolicy("subscribers: {max: 0}").start()) {
      best[0] = bestFixedCap(broker, LINK_RATE, cap -> 3 * cap);
      best[1] = bestFixedCap(broker, LINK_RATE / 2, cap -> 3 * best[0]);
    }
    Table table =
        new Table(
            "Subscribers who should each get 50/s, from period "
                + SETTLING
                + " after the start or the change: one run each",
            "rule",
            "link, KB/s",
            "best fixed cap",
            "cap: median (range)",
            "subscribers",
            "each gets, a second",
            "in the worst period",
            "link use, %");
    for (Variant variant : variants) {
      List<Period> periods = once(variant, best[0], 3 * best[0]);
      for (int phase = 0; phase < 2; phase++) {
        List<Period> settled = periods.subList(phase * PHASE + SETTLING, (phase + 1) * PHASE);
        double seatSeconds = settled.stream().mapToDouble(Period::seatSeconds).sum();
        table.row(
            variant.name().toLowerCase(Locale.ROOT),
            Table.number(LINK_RATE / 1e3 / (phase + 1), 0),
            Table.number(best[phase], 0),
            variant == Variant.UNCONTROLLED
                ? ""
                : Table.spread(settled.stream().map(Period::cap).toList(), 0),
            Table.number(seatSeconds / settled.size(), 1),
            Table.number(
                (double) settled.stream().mapToLong(Period::messages).sum() / seatSeconds, 1),
            Table.number(settled.stream().mapToDouble(Period::rate).min().orElseThrow(), 1),
            Table.number(
                100
                    * settled.stream().mapToLong(Period::linkBytes).average().orElseThrow()
                    / (LINK_RATE / (phase + 1)),
                0));
      }
    }
    table.print();
  }

  private static List<Period> once(Variant variant, int best, int demand) throws Exception {
    int port = Broker.freePort();
    int cap = variant == Variant.FIXED ? best : demand;
    try (Broker broker =
            (variant == Variant.UNCONTROLLED
                    ? Brokers.stock()
                    : Brokers.withPolicy(POLICY.formatted(port, cap, variant.control)))
                .start();
        ThinLink link = new ThinLink(broker.port("tcp"), LINK_RATE);
        Audience audience = new Audience(broker.nativeUrl(link.port()), demand);
        Clients clients = new Clients()) {
      Session session = clients.session(broker.nativeUrl(), null);
      long start = System.nanoTime();
      Thread publisher =
          Threads.start("publisher", () -> publish(session, 2 * PHASE * PUBLISHED_PER_SECOND));
      audience.arrive("news", SECONDS.toMillis(MEAN_LIFE), MEAN_PAUSE_MILLIS);
      List<Period> periods = new ArrayList<>();
      Period total = new Period(0, 0, 0, 0);
      for (int second = 1; second <= 2 * PHASE; second++) {
        Threads.sleepUntil(start + SECONDS.toNanos(second));
        Period before = total;
        total = new Period(0, audience.received(), audience.seatSeconds(), link.bytesCarried());
        Period period =
            new Period(
                variant == Variant.UNCONTROLLED
                    ? 0
                    : Reports.metrics(port)
                        .getOrDefault("sluice_subscriber_cap{cap=\"subscribers\"}", Double.NaN),
                total.messages() - before.messages(),
                total.seatSeconds() - before.seatSeconds(),
                total.linkBytes() - before.linkBytes());
        periods.add(period);
        link.changeRate(second < PHASE ? LINK_RATE : LINK_RATE / 2);
        if (variant == Variant.THRESHOLD) {
          cap = byThreshold(cap, period.rate(), demand);
          Files.writeString(broker.policyFile(), POLICY.formatted(port, cap, ""));
        }
      }
      Brokers.requireNoFault(broker);
      link.changeRate(Double.POSITIVE_INFINITY);
      publisher.join();
      return periods;
    }
  }

  /**
   * What an operator's script would do: a tenth down while they get too little, and a tenth up
   * while they get a tenth more.
   */
  private static int byThreshold(int cap, double rate, int most) {
    int step = Math.max(1, cap / 10);
    return rate < TARGET
        ? Math.max(1, cap - step)
        : rate > 1.1 * TARGET ? Math.min(most, cap + step) : cap;
  }

  /**
   * The highest at which each gets the target, by bisection. It is tried, since subscribing and
   * being refused use the link too.
   */
  private static int bestFixedCap(Broker broker, double linkRate, IntUnaryOperator demandAt)
      throws Exception {
    int holds = 0;
    int fails = (int) (linkRate / BYTES / TARGET) + 1;
    while (fails - holds > 1) {
      int cap = (holds + fails) / 2;
      broker.reload("capacity: {dispatch: auto}\nsubscribers: {max: %d}".formatted(cap));
      if (rateOfEach(broker, linkRate, demandAt.applyAsInt(cap)) >= TARGET) {
        holds = cap;
      } else {
        fails = cap;
      }
    }
    return holds;
  }

  private static double rateOfEach(Broker broker, double linkRate, int demand) throws Exception {
    try (ThinLink link = new ThinLink(broker.port("tcp"), linkRate);
        Audience audience = new Audience(broker.nativeUrl(link.port()), demand);
        Clients clients = new Clients()) {
      Session session = clients.session(broker.nativeUrl(), null);
      audience.arrive("news", SECONDS.toMillis(MEAN_LIFE), MEAN_PAUSE_MILLIS);
      publish(session, TRIAL * PUBLISHED_PER_SECOND);
      long messages = audience.received();
      double seatSeconds = audience.seatSeconds();
      publish(session, TRIAL * PUBLISHED_PER_SECOND);
      double rate =
          (double) (audience.received() - messages) / (audience.seatSeconds() - seatSeconds);
      link.changeRate(Double.POSITIVE_INFINITY);
      return rate;
    }
  }

  private static void publish(Session session, int messages) throws JMSException {
    MessageProducer producer = session.createProducer(session.createTopic("news"));
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    long start = System.nanoTime();
    for (int i = 0; i < messages; i++) {
      Threads.sleepUntil(start + SECONDS.toNanos(i) / PUBLISHED_PER_SECOND);
      BytesMessage message = session.createBytesMessage();
      message.writeBytes(new byte[BYTES]);
      producer.send(message);
    }
  }
}
