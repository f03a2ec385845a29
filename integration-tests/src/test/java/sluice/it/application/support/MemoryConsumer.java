package sluice.it.application.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import java.lang.reflect.Proxy;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A consumer of a provider that Sluice does not know. A receive removes its message for good. */
public final class MemoryConsumer implements MessageConsumer {
  private final BlockingQueue<Message> queue;

  public MemoryConsumer(BlockingQueue<Message> queue) {
    this.queue = queue;
  }

  /** A queue of messages that have no header, property or body. */
  public static BlockingQueue<Message> queueOf(int count) {
    BlockingQueue<Message> queue = new LinkedBlockingQueue<>();
    for (int i = 0; i < count; i++) {
      queue.add(
          (Message)
              Proxy.newProxyInstance(
                  Message.class.getClassLoader(),
                  new Class<?>[] {Message.class},
                  (message, method, arguments) -> {
                    throw new UnsupportedOperationException(method.getName());
                  }));
    }
    return queue;
  }

  @Override
  public Message receive() throws JMSException {
    return receive(Long.MAX_VALUE);
  }

  @Override
  public Message receive(long millis) throws JMSException {
    try {
      return queue.poll(millis, MILLISECONDS);
    } catch (InterruptedException e) {
      throw new JMSException("interrupted");
    }
  }

  @Override
  public Message receiveNoWait() {
    return queue.poll();
  }

  @Override
  public String getMessageSelector() {
    return null;
  }

  @Override
  public MessageListener getMessageListener() {
    return null;
  }

  @Override
  public void setMessageListener(MessageListener listener) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() {}
}
