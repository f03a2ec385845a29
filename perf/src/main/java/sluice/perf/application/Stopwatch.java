package sluice.perf.application;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import sluice.perf.support.ApplicationJvm;
import sluice.perf.support.Reception;
import sluice.testbed.Clients;

/**
 * An application that times messages by itself, from the {@code nanoTime} in their bodies. Its
 * arguments are the broker's URL and the queues. It answers each line of input with four numbers
 * for each queue: the count, and the milliseconds at each of {@link #PERCENTILES}.
 */
public final class Stopwatch {
  public static final List<Integer> PERCENTILES = List.of(50, 90, 99);

  private Stopwatch() {}

  public static void main(String[] arguments) throws Exception {
    Clients clients = new Clients();
    List<Reception> receptions = new ArrayList<>();
    for (String queue : List.of(arguments).subList(1, arguments.length)) {
      Reception reception = new Reception();
      receptions.add(reception);
      clients
          .consumer(arguments[0], queue, "queue://" + queue)
          .setMessageListener(message -> reception.record(System.nanoTime() - sentNanos(message)));
    }
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    do {
      StringJoiner answer = new StringJoiner(" ", ApplicationJvm.ANSWER, "");
      for (Reception reception : receptions) {
        answer.add(String.valueOf(reception.received()));
        PERCENTILES.forEach(
            percentile -> answer.add(String.valueOf(reception.latencyMillis(percentile))));
      }
      System.out.println(answer);
    } while (input.readLine() != null);
    System.exit(0);
  }

  private static long sentNanos(Message message) {
    try {
      return ((BytesMessage) message).readLong();
    } catch (JMSException e) {
      throw new IllegalStateException(e);
    }
  }
}
