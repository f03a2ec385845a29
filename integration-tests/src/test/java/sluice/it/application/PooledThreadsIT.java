package sluice.it.application;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;

import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Crowd;
import sluice.it.application.support.Provider;
import sluice.it.support.Inbox;

/** Consumers whose polls run on a thread pool, so that a thread may never come back. */
class PooledThreadsIT extends ApplicationTest {
  enum Cache {
    NONE,
    CONSUMER
  }

  enum Permits {
    HANDLERS,
    CONCURRENT
  }

  @ParameterizedTest
  @CsvSource({"CONSUMER, HANDLERS", "CONSUMER, CONCURRENT", "NONE, HANDLERS"})
  void springsContainerHandlesAllWithinTheLimit(Cache cache, Permits permits) throws Exception {
    policy(
        permits == Permits.HANDLERS
            ? "{capacity: {handlers: 2}, policies: [{lease: 1 h}]}"
            : "policies: [{limit: {concurrent: 2}, lease: 1 h}]");
    fill(Provider.CLASSIC, "q", 100);
    Crowd calls = new Crowd();
    Inbox inbox = new Inbox();

    start(
        "q",
        4,
        cache,
        (message, session) -> {
          inbox.add(numberOf(message));
          calls.visit();
        });

    assertThat(calls.mostOf(100)).isLessThanOrEqualTo(2);
    assertThat(inbox.numbers()).containsExactlyInAnyOrderElementsOf(numbers(100));
  }

  @ParameterizedTest
  @EnumSource
  void springsContainersGoByImportanceAndKeepTheirOrder(Cache cache) throws Exception {
    policy(
        """
        capacity: {handlers: 1}
        scheduling: {strategy: strict}
        policies:
          - {when: {queue: $.high}, importance: high}
          - {lease: 1 h}
        """);
    int each = 15;
    fill(Provider.CLASSIC, "low", each);
    fill(Provider.CLASSIC, "high", each);
    List<String> order = new CopyOnWriteArrayList<>();
    Inbox low = new Inbox();
    Semaphore steps = new Semaphore(0);
    start(
        "high",
        2,
        cache,
        (message, session) -> {
          order.add("high");
          steps.acquireUninterruptibly();
        });
    await().until(() -> order.size() == 1);
    start(
        "low",
        1,
        cache,
        (message, session) -> {
          order.add("low");
          low.add(numberOf(message));
        });
    closing(() -> steps.release(each));

    // One call runs while the other two consumers wait with a message.
    for (int started = 1; started < each - 2; started++) {
      awaitWaiting(2);
      steps.release();
      int expected = started + 1;
      await().until(() -> order.size() >= expected);
      assertThat(order).isEqualTo(Collections.nCopies(expected, "high"));
    }
    steps.release(each);

    low.awaitAll(each);
  }

  @ParameterizedTest
  @EnumSource
  void aReceiveOrCommitOnAnotherThreadFreesThePermit(Provider provider) throws Exception {
    policy("policies: [{limit: {concurrent: 1}, lease: 1 h}]");
    fill(provider, "q", 3);
    fill(provider, "other", 1);
    Session session = connect(provider.factory()).createSession(true, Session.SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(queue(session, "q"));
    List<Integer> received = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      received.add(onIdleThread(() -> numberOf(next(consumer))));
    }
    assertThat(received).isEqualTo(numbers(3));
    Inbox other = Inbox.of(session(provider), "queue://" + prefix + ".other");
    awaitWaiting(1);

    session.commit();

    other.awaitAll(1);
  }

  /** The thread stays alive afterwards. */
  private <T> T onIdleThread(Callable<T> work) throws Exception {
    ExecutorService thread = Executors.newSingleThreadExecutor();
    closing(thread::shutdownNow);
    return thread.submit(work).get(20, TimeUnit.SECONDS);
  }

  private void start(
      String queue, int consumers, Cache cache, SessionAwareMessageListener<Message> listener) {
    ActiveMQConnectionFactory factory = (ActiveMQConnectionFactory) Provider.CLASSIC.factory();
    factory.getPrefetchPolicy().setAll(0);
    ExecutorService threads = Executors.newFixedThreadPool(16);
    closing(threads::shutdownNow);
    DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
    container.setConnectionFactory(factory);
    container.setDestinationName(prefix + "." + queue);
    container.setConcurrentConsumers(consumers);
    container.setCacheLevelName("CACHE_" + cache);
    container.setTaskExecutor(threads);
    container.setMaxMessagesPerTask(1);
    container.setReceiveTimeout(100);
    container.setMessageListener(listener);
    container.afterPropertiesSet();
    container.start();
    closing((AutoCloseable) container::shutdown);
  }
}
