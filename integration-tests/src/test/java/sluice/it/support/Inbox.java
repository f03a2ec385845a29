package sluice.it.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import sluice.testbed.Clients;

/** The numbers of the messages that a consumer got, in order. */
public final class Inbox {
  private final List<Integer> numbers = new ArrayList<>();

  public static Inbox of(Session session, String destination) throws JMSException {
    return of(session.createConsumer(Clients.destination(session, destination)));
  }

  public static Inbox of(MessageConsumer consumer) throws JMSException {
    Inbox inbox = new Inbox();
    consumer.setMessageListener(message -> inbox.add(Traffic.numberOf(message)));
    return inbox;
  }

  public synchronized void add(int number) {
    numbers.add(number);
  }

  public synchronized List<Integer> numbers() {
    return List.copyOf(numbers);
  }

  public synchronized int size() {
    return numbers.size();
  }

  public List<Integer> awaitAtLeast(int count) {
    await()
        .pollInterval(5, MILLISECONDS)
        .atMost(Traffic.PATIENCE_MILLIS, MILLISECONDS)
        .untilAsserted(() -> assertThat(size()).isGreaterThanOrEqualTo(count));
    return numbers();
  }

  /** Waits for messages 0 to count - 1, each once and in order. */
  public void awaitAll(int count) {
    assertThat(awaitAtLeast(count)).isEqualTo(Traffic.numbers(count));
  }
}
