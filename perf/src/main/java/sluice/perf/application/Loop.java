package sluice.perf.application;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.Semaphore;
import sluice.perf.support.ApplicationJvm;
import sluice.testbed.Clients;

/**
 * An application that sends to its own listener, through the broker at its argument. For each line
 * of input it passes {@link #MESSAGES}, and then answers.
 */
public final class Loop {
  public static final int MESSAGES = 2000;

  private Loop() {}

  public static void main(String[] arguments) throws Exception {
    Clients clients = new Clients();
    Semaphore received = new Semaphore(0);
    clients
        .consumer(arguments[0], "consumer", "queue://load.test")
        .setMessageListener(any -> received.release());
    Session session = clients.session(arguments[0], "producer");
    MessageProducer producer = session.createProducer(session.createQueue("load.test"));
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    BytesMessage message = session.createBytesMessage();
    message.writeBytes(new byte[200]);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    while (input.readLine() != null) {
      for (int i = 0; i < MESSAGES; i++) {
        producer.send(message);
      }
      received.acquire(MESSAGES);
      System.out.println(ApplicationJvm.ANSWER + MESSAGES);
    }
    System.exit(0);
  }
}
