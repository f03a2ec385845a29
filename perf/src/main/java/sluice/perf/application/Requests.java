package sluice.perf.application;

import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import sluice.perf.support.ApplicationJvm;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/**
 * Field case 10: 200 request threads that each try to send once a second. Its argument is the
 * broker's URL. It answers with the milliseconds that each failed send took.
 */
public final class Requests {
  public static final int THREADS = 200;

  private static final int RUN_SECONDS = 8;

  private Requests() {}

  public static void main(String[] arguments) throws Exception {
    Connection connection = new Clients().connect(arguments[0], null);
    List<String> failures = new CopyOnWriteArrayList<>();
    for (int i = 0; i < THREADS; i++) {
      Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      Threads.start("request", () -> request(session, failures));
    }
    SECONDS.sleep(RUN_SECONDS);
    System.out.println(ApplicationJvm.ANSWER + String.join(" ", failures));
    System.exit(0);
  }

  private static void request(Session session, List<String> failures) throws JMSException {
    MessageProducer producer = session.createProducer(session.createTopic("requests"));
    while (true) {
      long start = System.nanoTime();
      try {
        producer.send(session.createMessage());
      } catch (JMSException refused) {
        failures.add(String.valueOf((double) (System.nanoTime() - start) / 1e6));
      }
      Threads.sleepUntil(start + SECONDS.toNanos(1));
    }
  }
}
