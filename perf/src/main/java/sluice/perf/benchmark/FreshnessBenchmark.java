package sluice.perf.benchmark;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import sluice.perf.support.Brokers;
import sluice.perf.support.Exercise;
import sluice.perf.support.Feed;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.ThinLink;

/**
 * How old the delivered messages are under the drop rules, and what a stuck subscriber costs the
 * rest.
 */
public final class FreshnessBenchmark {
  private static final int RUN_SECONDS = 20;
  private static final int STUCK_SECONDS = 60;
  private static final Feed POSITIONS = new Feed("gps", 100, 1000).fromEachOf(4);
  private static final Feed NEWS = new Feed("news", 200, 10_000);

  private FreshnessBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "Four publishers offer a 100 KB/s link 400 KB/s",
            "rule",
            "age p50, ms",
            "oldest, ms",
            "link used, %",
            "messages from each");
    for (String rule : List.of("stock", "max-delay: 500 ms", "replace: per-publisher")) {
      String policy =
          "capacity: {dispatch: 93 KB/s}\npolicies: [{when: {topic: gps}, " + rule + "}]";
      try (Exercise exercise = new Exercise();
          Broker broker =
              (rule.equals("stock") ? Brokers.stock() : Brokers.withPolicy(policy)).start();
          ThinLink link = new ThinLink(broker.port("tcp"), 100_000)) {
        exercise.subscribe(broker.nativeUrl(link.port()), "map", "map", POSITIONS);
        exercise.warmUp(broker.nativeUrl());
        List<Long> carried = new ArrayList<>(List.of(link.bytesCarried()));
        exercise.run(broker.nativeUrl(), RUN_SECONDS, () -> carried.add(link.bytesCarried()));
        Brokers.requireNoFault(broker);
        Reception got = exercise.reception("map", POSITIONS);
        table.row(
            rule,
            Table.number(got.latencyMillis(50), 0),
            Table.number(got.latencyMillis(100), 0),
            Table.number(
                (double) (carried.get(RUN_SECONDS) - carried.get(0)) / RUN_SECONDS / 1000, 0),
            got.arrivals().stream()
                .collect(Collectors.groupingBy(Reception.Arrival::publisher, Collectors.counting()))
                .values()
                .toString());
      }
    }
    table.print();
  }

  /** The broker has no disk to turn to, so at its limit it blocks. */
  public static void runWithStuckSubscriber() throws Exception {
    Table table =
        new Table(
            "One of 20 subscribers is stuck; 2 MB/s for 60 s under a 64 MB limit",
            "it is",
            "broker",
            "the other 19 got, %",
            "their p99, ms",
            "their worst, ms",
            "memory at the end, MB");
    for (boolean offline : new boolean[] {false, true}) {
      for (boolean managed : new boolean[] {false, true}) {
        Broker given =
            managed
                ? Brokers.withPolicy("policies: [{when: {topic: news}, max-delay: 10 s}]")
                : Brokers.stock();
        try (Clients clients = new Clients();
            Exercise exercise = new Exercise();
            Broker broker = given.with("memory", 64_000_000).with("block", true).start();
            ThinLink link = ThinLink.unlimited(broker.port("tcp"))) {
          getStuck(
              clients.connect(broker.nativeUrl(link.port()) + neverTimesOut(), "stuck"),
              link,
              offline);
          for (int i = 0; i < 19; i++) {
            exercise.subscribe(broker.nativeUrl(), "healthy", "reader-" + i, NEWS);
          }
          exercise.warmUp(broker.nativeUrl());
          exercise.run(broker.nativeUrl(), STUCK_SECONDS, () -> {});
          Brokers.requireNoFault(broker);
          Reception got = exercise.reception("healthy", NEWS);
          table.row(
              offline ? "offline" : "frozen",
              managed ? "max-delay: 10 s" : "stock",
              Table.number(got.percentReceived(), 0),
              Table.number(got.latencyMillis(99), 0),
              Table.number(got.latencyMillis(100), 0),
              Table.number((double) broker.memoryInUse() / 1e6, 0));
        }
      }
    }
    table.print();
  }

  private static String neverTimesOut() {
    return Brokers.kind().isArtemis()
        ? "?connectionTTL=-1&clientFailureCheckPeriod=-1&callTimeout=3000"
        : "?wireFormat.maxInactivityDuration=0";
  }

  private static void getStuck(Connection connection, ThinLink link, boolean offline)
      throws JMSException {
    Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    if (offline) {
      session.createDurableSubscriber(session.createTopic(NEWS.topic()), "d");
      connection.close();
    } else {
      session.createConsumer(session.createTopic(NEWS.topic()));
      link.freeze();
    }
  }
}
