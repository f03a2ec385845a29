package sluice.testbed.host;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.activemq.broker.BrokerFilter;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.command.Message;

/**
 * Leaves a Classic broker without room for dead letters. {@code store BYTES} sets the limit of its
 * store, and {@code room COUNT} how many more messages its dead-letter queue accepts.
 */
final class FullDeadLetters implements Extension<BrokerService> {
  private final AtomicLong room = new AtomicLong(Long.MAX_VALUE);

  FullDeadLetters() {}

  @Override
  public void configure(BrokerService broker, Map<String, String> settings) {
    broker.getSystemUsage().setSendFailIfNoSpace(true);
    BrokerPlugin limit =
        next ->
            new BrokerFilter(next) {
              @Override
              public void send(ProducerBrokerExchange producer, Message message) throws Exception {
                if (message.getDestination().getPhysicalName().equals("ActiveMQ.DLQ")
                    && room.getAndDecrement() <= 0) {
                  throw new IOException("the dead-letter queue is full");
                }
                super.send(producer, message);
              }
            };
    broker.setPlugins(new BrokerPlugin[] {limit});
  }

  @Override
  public long command(BrokerService broker, String[] words) {
    long value = Long.parseLong(words[1]);
    if (words[0].equals("store")) {
      broker.getSystemUsage().getStoreUsage().setLimit(value);
    } else {
      room.set(value);
    }
    return value;
  }
}
