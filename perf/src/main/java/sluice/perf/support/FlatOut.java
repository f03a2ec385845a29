package sluice.perf.support;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import sluice.testbed.Clients;

/**
 * One producer of 200-byte messages and its consumers, with so few under way that no backlog forms.
 */
public final class FlatOut {
  public static final int MESSAGES_A_ROUND = 25_000;
  private static final int BATCH = 500;
  private static final int BATCHES_IN_FLIGHT = 4;

  private final Semaphore batches = new Semaphore(BATCHES_IN_FLIGHT);
  private final MessageProducer producer;
  private final BytesMessage message;
  private final AtomicInteger received = new AtomicInteger();

  public FlatOut(Clients clients, String url, String destination, int consumers)
      throws JMSException {
    int deliveries = BATCH * (destination.startsWith("topic") ? consumers : 1);
    for (int i = 0; i < consumers; i++) {
      clients
          .consumer(url, "consumer-" + i + " of " + destination, destination)
          .setMessageListener(
              any -> {
                if (received.incrementAndGet() % deliveries == 0) {
                  batches.release();
                }
              });
    }
    Session session = clients.session(url, "producer of " + destination);
    producer = session.createProducer(Clients.destination(session, destination));
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    message = session.createBytesMessage();
    message.writeBytes(new byte[200]);
    message.setStringProperty("kind", "routine");
  }

  /** Returns the seconds that it took. */
  public double round() throws JMSException, InterruptedException {
    long start = System.nanoTime();
    for (int sent = 0; sent < MESSAGES_A_ROUND; sent++) {
      if (sent % BATCH == 0) {
        batches.acquire();
      }
      producer.send(message);
    }
    batches.acquire(BATCHES_IN_FLIGHT);
    batches.release(BATCHES_IN_FLIGHT);
    return (double) (System.nanoTime() - start) / 1e9;
  }
}
