package sluice.it.differential.setups;

import jakarta.jms.Message;
import jakarta.jms.Session;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.springframework.jms.connection.SingleConnectionFactory;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;
import org.springframework.jms.listener.SimpleMessageListenerContainer;
import sluice.it.differential.setups.Scenario.Consumer;
import sluice.it.differential.setups.Scenario.Container;

/** A queue's consumer in one of Spring's listener containers. */
final class SpringReceiver implements Receiver {
  private static final int POOL_THREADS = 8;

  private final ExecutorService pool = Executors.newFixedThreadPool(POOL_THREADS);
  private final AbstractMessageListenerContainer container;
  private final SingleConnectionFactory connection;

  SpringReceiver(ScenarioRun run, Receipts receipts, int index) {
    Consumer plan = receipts.target.consumers().get(index);
    container =
        plan.container() == Container.SIMPLE
            ? new SimpleMessageListenerContainer()
            : polling(plan.container());
    connection = new SingleConnectionFactory(run.factory(plan.broker(), plan.prefetch()));
    connection.setReconnectOnException(true);
    container.setConnectionFactory(connection);
    container.setDestinationName(receipts.target.destination().replace("queue://", ""));
    container.setMessageSelector(receipts.target.selector());
    container.setSessionTransacted(plan.mode() == Session.SESSION_TRANSACTED);
    container.setErrorHandler(run::fail);
    container.setMessageListener(
        (SessionAwareMessageListener<Message>) (message, session) -> receipts.add(index, message));
  }

  @Override
  public void start() {
    container.afterPropertiesSet();
    container.start();
  }

  /** A late consumer of a queue has not started yet. */
  @Override
  public void pause() {
    container.stop();
  }

  @Override
  public void stop() {
    container.shutdown();
    pool.shutdown();
    connection.destroy();
  }

  private DefaultMessageListenerContainer polling(Container kind) {
    DefaultMessageListenerContainer polling = new DefaultMessageListenerContainer();
    polling.setReceiveTimeout(100);
    if (kind == Container.UNCACHED) {
      polling.setCacheLevel(DefaultMessageListenerContainer.CACHE_NONE);
    } else if (kind == Container.POOLED) {
      polling.setTaskExecutor(pool);
      polling.setMaxMessagesPerTask(3);
    }
    return polling;
  }
}
