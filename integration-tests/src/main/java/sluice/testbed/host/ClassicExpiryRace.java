package sluice.testbed.host;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.broker.BrokerPluginSupport;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.command.ActiveMQTopic;

/**
 * Has another thread create a topic under {@code news} during each expiry, as a producer may. Any
 * command tells how many of them were created before the expiry went on.
 */
final class ClassicExpiryRace implements Extension<BrokerService> {
  private final AtomicInteger created = new AtomicInteger();

  @Override
  public void configure(BrokerService broker, Map<String, String> settings) {
    BrokerPlugin plugin =
        new BrokerPluginSupport() {
          @Override
          public void messageExpired(
              ConnectionContext context, MessageReference message, Subscription subscription) {
            createTopicOn(broker);
            super.messageExpired(context, message, subscription);
          }
        };
    broker.setPlugins(new BrokerPlugin[] {plugin});
  }

  @Override
  public long command(BrokerService broker, String[] words) {
    return created.get();
  }

  private void createTopicOn(BrokerService broker) {
    FutureTask<?> creation =
        new FutureTask<>(() -> broker.getDestination(new ActiveMQTopic("news.n" + created)));
    new Thread(creation).start();
    try {
      creation.get(5, SECONDS);
      created.incrementAndGet();
    } catch (InterruptedException | ExecutionException | TimeoutException failed) {
      throw new IllegalStateException("the topic could not be created", failed);
    }
  }
}
