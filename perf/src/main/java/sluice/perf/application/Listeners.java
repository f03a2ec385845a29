package sluice.perf.application;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import jakarta.jms.Connection;
import jakarta.jms.Session;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import sluice.perf.support.ApplicationJvm;
import sluice.testbed.Clients;

/**
 * An application with a listener for each of three queues. Its arguments are the broker's URL and
 * each listener's milliseconds of CPU a message. It answers each line of input with the seconds
 * gone by, then the three counts of messages, then the three sums of nanoseconds in the listener.
 */
public final class Listeners {
  public static final List<String> QUEUES = List.of("high", "medium", "low");

  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private Listeners() {}

  public static void main(String[] arguments) throws Exception {
    AtomicLongArray totals = new AtomicLongArray(2 * QUEUES.size());
    Connection connection = new Clients().connect(arguments[0], null);
    for (String queue : QUEUES) {
      int index = QUEUES.indexOf(queue);
      long cost = MILLISECONDS.toNanos(Long.parseLong(arguments[1 + index]));
      Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      session
          .createConsumer(session.createQueue(queue))
          .setMessageListener(
              message -> {
                long start = System.nanoTime();
                burn(cost);
                totals.incrementAndGet(index);
                totals.addAndGet(QUEUES.size() + index, System.nanoTime() - start);
              });
    }
    long start = System.nanoTime();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    do {
      System.out.println(
          ApplicationJvm.ANSWER
              + (double) (System.nanoTime() - start) / 1e9
              + " "
              + totals.toString().replaceAll("[^0-9 ]", ""));
    } while (input.readLine() != null);
    System.exit(0);
  }

  private static void burn(long cpuNanos) {
    long end = THREADS.getCurrentThreadCpuTime() + cpuNanos;
    while (THREADS.getCurrentThreadCpuTime() < end) {
      Thread.onSpinWait();
    }
  }
}
