package sluice.it.application;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;

import com.rabbitmq.jms.client.ListenerCaller;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.artemis.jms.client.ActiveMQJMSConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.policy.JmsDefaultPrefetchPolicy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.application.support.Application;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Crowd;
import sluice.it.application.support.MemoryConsumer;
import sluice.it.application.support.Provider;
import sluice.it.support.Inbox;
import sluice.testbed.Jvm;
import sluice.testbed.Threads;

/** A message that a receive has acknowledged never waits, since a crash would lose it. */
class PolledMessagesIT extends ApplicationTest {
  private static final int THREADS = 8;
  private static final int MESSAGES = 20;

  @ParameterizedTest
  @EnumSource
  void aKillLosesNothingThatWaitsForARate(Provider provider) throws Exception {
    policy("policies: [{when: {queue: $.q}, limit: {rate: 1/h, burst: 2}}]");
    fill(provider, "q", MESSAGES);
    List<Integer> handled = new ArrayList<>();
    List<String> arguments =
        List.of(
            "-XX:TieredStopAtLevel=1",
            "-javaagent:" + Jvm.agentJar() + "=" + POLICY,
            "-Dclassic.url=" + System.getProperty("classic.url"),
            "-Dartemis.url=" + System.getProperty("artemis.url"),
            "-cp",
            System.getProperty("java.class.path"),
            Pollers.class.getName(),
            provider.name(),
            prefix + ".q");
    try (Jvm pollers = new Jvm(Jvm.ownHome(), arguments)) {
      pollers.awaitLine("all wait", 0);
      pollers.output().stream()
          .filter(line -> line.startsWith("handled "))
          .forEach(line -> handled.add(Integer.valueOf(line.substring("handled ".length()))));
    }
    assertThat(handled).hasSizeBetween(2, THREADS - 1);

    policy("mode: off");
    Inbox rest = Inbox.of(session(provider), "queue://" + prefix + ".q");
    await().untilAsserted(() -> assertThat(rest.size()).isEqualTo(MESSAGES - handled.size()));
    handled.addAll(rest.numbers());
    assertThat(handled).containsExactlyInAnyOrderElementsOf(numbers(MESSAGES));
  }

  @ParameterizedTest
  @EnumSource
  void anInterruptAtTheGateLosesNothing(Provider provider) throws Exception {
    policy("policies: [{when: {queue: $.q}, limit: {rate: 1/h}}]");
    fill(provider, "q", 2);
    Session session = session(provider);
    MessageConsumer consumer = session.createConsumer(queue(session, "q"));
    next(consumer);
    FutureTask<String> second =
        inBackground(() -> numberOf(consumer.receive()) + " " + Thread.interrupted());

    awaitWaiting(1).get(0).interrupt();

    assertThat(second.get()).isEqualTo("1 true");
  }

  @Test
  void anotherProvidersThreadsWaitBeforeTheyReceive() throws Exception {
    policy("policies: [{limit: {rate: 1/h, burst: 2}}]");
    BlockingQueue<Message> queue = MemoryConsumer.queueOf(MESSAGES);
    AtomicInteger handled = new AtomicInteger();
    poll(queue, handled::incrementAndGet);

    awaitWaiting(THREADS);
    assertThat(handled.get()).isEqualTo(MESSAGES - queue.size()).isLessThanOrEqualTo(2 + THREADS);
    assertThat(new MemoryConsumer(queue).receive(20)).isNull();
    assertThat(new MemoryConsumer(queue).receiveNoWait()).isNull();

    policy("policies: [{limit: {rate: 200/s, burst: 1}}]");
    await().untilAsserted(() -> assertThat(handled).hasValue(MESSAGES));
  }

  @Test
  void anotherProvidersBacklogKeepsToItsPermits() throws Exception {
    policy("policies: [{limit: {concurrent: 2}, lease: 1 h}]");
    BlockingQueue<Message> queue = MemoryConsumer.queueOf(200);
    try (MessageConsumer first = new MemoryConsumer(queue)) {
      first.receive();
    }
    Crowd calls = new Crowd();
    CompletableFuture<Void> open = new CompletableFuture<>();
    poll(queue, () -> calls.visit(open::join));

    awaitWaiting(THREADS - 2);
    assertThat(queue).hasSize(200 - 1 - 2);

    open.complete(null);
    assertThat(calls.mostOf(199)).isEqualTo(2);
  }

  @Test
  void aMessageThatIsPassedToAListenerOnAnotherThreadDoesNotWaitAgain() throws Exception {
    policy("policies: [{when: {queue: $.q}, limit: {rate: 1/h, burst: 3}}]");
    fill(Provider.CLASSIC, "q", 3);
    Session session = session(Provider.CLASSIC);
    MessageConsumer consumer = session.createConsumer(queue(session, "q"));
    List<Message> received = List.of(next(consumer), next(consumer), next(consumer));
    Inbox inbox = new Inbox();
    MessageListener worker = message -> inbox.add(numberOf(message));

    Threads.start("worker", () -> received.forEach(message -> worker.onMessage(message)));

    inbox.awaitAll(3);
  }

  @Test
  void anUnknownProvidersMessageDoesNotWaitAgainEither() throws Exception {
    policy("policies: [{limit: {rate: 1/h, burst: 3}}]");
    MessageConsumer consumer = new MemoryConsumer(MemoryConsumer.queueOf(3));
    List<Message> received = List.of(next(consumer), next(consumer), next(consumer));
    AtomicInteger handled = new AtomicInteger();
    MessageListener worker = any -> handled.incrementAndGet();

    Threads.start("worker", () -> received.forEach(message -> worker.onMessage(message)));

    await().untilAsserted(() -> assertThat(handled).hasValue(3));
  }

  @Test
  void aListenerIsNotHeldWhereTheProviderAcknowledgesFirst() throws Exception {
    policy("policies: [{limit: {rate: 1/h, concurrent: 1}}]");
    AtomicInteger handled = new AtomicInteger();

    for (Message message : MemoryConsumer.queueOf(MESSAGES)) {
      Threads.start(
          "provider",
          () -> new ListenerCaller().deliver(any -> handled.incrementAndGet(), message));
    }

    await().untilAsserted(() -> assertThat(handled).hasValue(MESSAGES));
    assertThat(Application.sluiceLines()).anyMatch(line -> line.contains("listeners are not held"));
  }

  /** Each thread ends once the queue is empty. */
  private static void poll(BlockingQueue<Message> queue, Runnable handler) {
    for (int i = 0; i < THREADS; i++) {
      Threads.start(
          "poller",
          () -> {
            try (MessageConsumer consumer = new MemoryConsumer(queue)) {
              while (!queue.isEmpty()) {
                if (consumer.receive(1000) != null) {
                  handler.run();
                }
              }
            }
          });
    }
  }

  /** An application whose threads poll with AUTO_ACKNOWLEDGE and no prefetch. */
  static final class Pollers {
    public static void main(String[] arguments) throws Exception {
      Connection connection =
          withoutPrefetch(Provider.valueOf(arguments[0]).factory()).createConnection();
      connection.start();
      for (int i = 0; i < THREADS; i++) {
        Session session = session(connection);
        MessageConsumer consumer = session.createConsumer(session.createQueue(arguments[1]));
        Threads.start(
            "poller",
            () -> {
              while (true) {
                System.out.println("handled " + numberOf(consumer.receive()));
              }
            });
      }
      awaitWaiting(THREADS);
      // A round trip, so that the broker has every acknowledgement.
      session(connection).createTemporaryQueue();
      System.out.println("all wait");
      System.in.read();
    }

    private static ConnectionFactory withoutPrefetch(ConnectionFactory factory) {
      if (factory instanceof ActiveMQConnectionFactory classic) {
        classic.getPrefetchPolicy().setAll(0);
      } else if (factory instanceof ActiveMQJMSConnectionFactory artemis) {
        artemis.setConsumerWindowSize(0);
        artemis.setBlockOnAcknowledge(true);
      } else {
        ((JmsDefaultPrefetchPolicy) ((JmsConnectionFactory) factory).getPrefetchPolicy()).setAll(0);
      }
      return factory;
    }
  }
}
