package sluice.testbed.server.beans;

import static java.util.Objects.requireNonNull;

import jakarta.annotation.Resource;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * What each bean does in the container's transaction: it records the message, works for as long as
 * that asks, and sends a result if it names a queue for one.
 */
public abstract class Worker implements MessageListener {
  private static final AtomicInteger RUNNING = new AtomicInteger();

  @Resource private @Nullable ConnectionFactory factory;

  private final String queue;

  Worker(String queue) {
    this.queue = queue;
  }

  @Override
  public void onMessage(Message message) {
    int running = RUNNING.incrementAndGet();
    try {
      String id = ((TextMessage) message).getText().trim();
      long now = System.nanoTime();
      EventFile.add(
          String.join(
              " ",
              queue,
              id,
              String.valueOf(message.getIntProperty("JMSXDeliveryCount")),
              String.valueOf(running),
              String.valueOf(now),
              String.valueOf(now - message.getLongProperty("sent"))));
      Thread.sleep(message.getIntProperty("work"));
      if (message.getJMSReplyTo() != null) {
        reply(message, id);
      }
    } catch (JMSException | InterruptedException e) {
      throw new IllegalStateException(e);
    } finally {
      RUNNING.decrementAndGet();
    }
  }

  private void reply(Message request, String id) throws JMSException {
    try (Connection connection = requireNonNull(factory).createConnection()) {
      Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      Message result = session.createTextMessage(id);
      result.setLongProperty("sent", System.nanoTime());
      result.setIntProperty("work", 0);
      session.createProducer(request.getJMSReplyTo()).send(result);
    }
    if (request.getBooleanProperty("failsOnce") && !request.getJMSRedelivered()) {
      throw new IllegalStateException("failing once, as asked");
    }
  }
}
