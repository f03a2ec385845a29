package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.ThinLink;

/** The deadlines that the integration tests assert only as an order. */
public final class DeadlinesBenchmark {
  private DeadlinesBenchmark() {}

  public static void run() throws Exception {
    Table table = new Table("Deadlines", "what", "ms");
    table.row(
        "critical alert, 1 s after 10 MB began on a 256 kbit/s link",
        Table.number(alertBehindLargeMessage(), 0));
    table.row("edit of the policy file until it is in force, 10 edits", Table.spread(reloads(), 0));
    table.print();
  }

  private static double alertBehindLargeMessage() throws Exception {
    String policy =
        "capacity: {dispatch: 240 kbit/s}\n"
            + "policies: [{when: {topic: alerts}, importance: critical}]";
    try (Clients clients = new Clients();
        Broker broker = Brokers.withPolicy(policy).start();
        ThinLink link = new ThinLink(broker.port("tcp"), 32_000)) {
      clients.consumer(broker.nativeUrl(link.port()), "archive", "topic://video");
      MessageConsumer alerts =
          clients.consumer(broker.nativeUrl(link.port()), "crew", "topic://alerts");
      Session sender = clients.session(broker.nativeUrl(), null);
      send(sender, "topic://video", 10_000_000);
      SECONDS.sleep(1);
      long sent = System.nanoTime();
      send(sender, "topic://alerts", 1000);
      return alerts.receive(30_000) == null
          ? Double.POSITIVE_INFINITY
          : (double) (System.nanoTime() - sent) / 1e6;
    }
  }

  private static List<Double> reloads() throws Exception {
    List<Double> millis = new ArrayList<>();
    try (Broker broker = Brokers.withPolicy("mode: off").start()) {
      for (int edit = 1; edit <= 10; edit++) {
        MILLISECONDS.sleep(25L * edit); // Lands at each phase of the watcher's cycle.
        long start = System.nanoTime();
        broker.reload("capacity: {dispatch: " + edit + " MB/s}");
        millis.add((double) (System.nanoTime() - start) / 1e6);
      }
    }
    return millis;
  }

  private static void send(Session session, String destination, int bytes) throws JMSException {
    BytesMessage message = session.createBytesMessage();
    message.writeBytes(new byte[bytes]);
    session.createProducer(Clients.destination(session, destination)).send(message);
  }
}
