package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.ThinLink;
import sluice.testbed.Threads;

/** The bytes on a backlogged consumer's socket, against {@code capacity.dispatch}. */
public final class PacingBenchmark {
  private static final int RUN_SECONDS = 8;
  private static final double BACKLOG_SECONDS = 0.5;

  /** At the top rate the JVMs' compilers take half of two cores for most of a minute. */
  private record Setting(long bytesPerSecond, int messageBytes, int warmUpSeconds) {}

  private PacingBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "Pacing over " + RUN_SECONDS + " s: one run each", "KB/s", "message, B", "error, %");
    for (Setting setting :
        List.of(
            new Setting(10_000, 200, 4),
            new Setting(100_000, 1000, 4),
            new Setting(1_000_000, 1000, 4),
            new Setting(10_000_000, 4000, 4),
            new Setting(100_000_000, 40_000, 60))) {
      table.row(
          Table.number((double) setting.bytesPerSecond() / 1000, 0),
          Table.number(setting.messageBytes(), 0),
          Table.number(100 * carried(setting) / (double) setting.bytesPerSecond() - 100, 2));
    }
    table.print();
  }

  private static double carried(Setting setting) throws Exception {
    try (Broker broker =
            Brokers.withPolicy("capacity: {dispatch: " + setting.bytesPerSecond() + " B/s}")
                .start();
        ThinLink link = ThinLink.unlimited(broker.port("tcp"));
        Clients clients = new Clients()) {
      Semaphore room =
          new Semaphore(
              (int) (BACKLOG_SECONDS * (double) setting.bytesPerSecond() / setting.messageBytes()));
      clients
          .consumer(broker.nativeUrl(link.port()), null, "queue://paced")
          .setMessageListener(any -> room.release());
      Session session = clients.session(broker.nativeUrl(), null);
      MessageProducer producer = session.createProducer(session.createQueue("paced"));
      producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
      BytesMessage message = session.createBytesMessage();
      message.writeBytes(new byte[setting.messageBytes()]);
      AtomicBoolean sending = new AtomicBoolean(true);
      Thread sender =
          Threads.start(
              "sender",
              () -> {
                while (sending.get()) {
                  room.acquire();
                  producer.send(message);
                }
              });
      SECONDS.sleep(setting.warmUpSeconds());
      long start = System.nanoTime();
      long before = link.bytesCarried();
      SECONDS.sleep(RUN_SECONDS);
      double rate =
          1e9 * (double) (link.bytesCarried() - before) / (double) (System.nanoTime() - start);
      sending.set(false);
      sender.join();
      Brokers.requireNoFault(broker);
      return rate;
    }
  }
}
