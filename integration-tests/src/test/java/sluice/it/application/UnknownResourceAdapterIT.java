package sluice.it.application;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.numbers;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import jakarta.resource.spi.ActivationSpec;
import jakarta.resource.spi.endpoint.MessageEndpoint;
import jakarta.resource.spi.endpoint.MessageEndpointFactory;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import sluice.it.application.support.Application;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Provider;
import sluice.it.support.Inbox;

/**
 * A resource adapter that Sluice has no hooks for, and that follows the connector specification.
 */
class UnknownResourceAdapterIT extends ApplicationTest {
  @Test
  void itsThreadWaitsBetweenTransactionsAndKeepsToTheRate() throws Exception {
    policy("policies: [{when: {queue: $.jobs}, limit: {rate: 1/h, burst: 3}}]");
    Bean jobs = new Bean();
    Bean alerts = new Bean();

    Adapter adapter = new Adapter(() -> jobs, "jobs");
    awaitWaiting(1);
    new Adapter(() -> alerts, "alerts").delivering.get();

    assertThat(jobs.inTransaction).isFalse();
    assertThat(jobs.inbox.numbers()).isEqualTo(numbers(3));
    assertThat(alerts.inbox.numbers()).isEqualTo(numbers(10));
    assertThat(Application.sluiceLines())
        .anyMatch(line -> line.contains("before each bean's next transaction"));
    policy("policies: []");
    adapter.delivering.get();
    assertThat(jobs.inbox.numbers()).isEqualTo(numbers(10));
  }

  @Test
  void aNewEndpointForEachMessageKeepsToTheRateToo() throws Exception {
    policy("policies: [{when: {queue: $.jobs}, limit: {rate: 1/h, burst: 3}}]");
    Bean jobs = new Bean();

    Adapter adapter = new Adapter(() -> new Bean(jobs), "jobs");

    awaitWaiting(1);
    assertThat(jobs.inbox.numbers()).isEqualTo(numbers(3));
    policy("policies: []");
    adapter.delivering.get();
  }

  @Test
  void deactivatingABeanEndsItsWaitAndNoOther() throws Exception {
    policy("policies: [{when: {queue: $.>}, limit: {rate: 1/h, burst: 3, per: destination}}]");
    Bean stopped = new Bean();
    Bean other = new Bean();
    Adapter adapter = new Adapter(() -> stopped, "a");
    Adapter otherAdapter = new Adapter(() -> other, "b");
    awaitWaiting(2);

    adapter.endpointDeactivation(stopped.factory, null);

    assertThat(stopped.inbox.size()).isGreaterThanOrEqualTo(4);
    assertThat(other.inbox.numbers()).isEqualTo(numbers(3));
    otherAdapter.endpointDeactivation(other.factory, null);
  }

  /** Delivers ten messages on a thread of its own. */
  private final class Adapter {
    final FutureTask<?> delivering;
    private volatile boolean isActive = true;

    Adapter(Supplier<MessageEndpoint> endpoints, String queue) throws JMSException {
      Session session = session(Provider.CLASSIC);
      delivering =
          inBackground(
              () -> {
                for (int number = 0; number < 10 && isActive; number++) {
                  Message message = session.createTextMessage(String.valueOf(number));
                  message.setJMSDestination(queue(session, queue));
                  MessageEndpoint endpoint = endpoints.get();
                  endpoint.beforeDelivery(MessageListener.class.getMethods()[0]);
                  ((MessageListener) endpoint).onMessage(message);
                  endpoint.afterDelivery();
                }
                return null;
              });
    }

    @SuppressWarnings("UnusedVariable") // The specification's signature.
    void endpointDeactivation(MessageEndpointFactory factory, ActivationSpec spec)
        throws ExecutionException, InterruptedException {
      isActive = false;
      delivering.get();
    }
  }

  private static final class Bean implements MessageEndpoint, MessageListener {
    final Inbox inbox;
    final MessageEndpointFactory factory;
    volatile boolean inTransaction;

    Bean() {
      inbox = new Inbox();
      factory =
          (MessageEndpointFactory)
              Proxy.newProxyInstance(
                  Bean.class.getClassLoader(),
                  new Class<?>[] {MessageEndpointFactory.class},
                  (proxy, method, arguments) -> null);
    }

    /** Another endpoint of the same bean. */
    Bean(Bean first) {
      inbox = first.inbox;
      factory = first.factory;
    }

    @Override
    public void beforeDelivery(Method method) {
      inTransaction = true;
    }

    @Override
    public void onMessage(Message message) {
      try {
        inbox.add(Integer.parseInt(message.getBody(String.class)));
      } catch (JMSException e) {
        throw new IllegalStateException(e);
      }
    }

    @Override
    public void afterDelivery() {
      inTransaction = false;
    }

    @Override
    public void release() {}
  }
}
