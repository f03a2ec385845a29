package sluice.it.classic;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.apache.activemq.ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/**
 * What a consumer gives back to a durable subscription that is paced, but not sorted. The backlog
 * is larger than the broker's memory, so the broker goes on to read it from the store.
 */
@Tag(Matrix.CLASSIC)
@Tag(Matrix.SLOW)
class ReturnedMessagesIT extends BrokerTest {
  private static final String TOPIC = "news";
  private static final int BACKLOG = 100;

  private Session subscriber;
  private Session producer;

  @Test
  void isNotReadFromTheStoreASecondTime() throws Exception {
    connectTo(broker());
    try (MessageConsumer first = subscribe()) {
      send(producer, "topic://" + TOPIC, 3, 20, PERSISTENT, (m, n) -> m.setJMSType("early"));
      assertThat(receive(first, 3)).isEqualTo(numbers(3));
    }
    send(producer, "topic://" + TOPIC, BACKLOG, 1000, PERSISTENT);

    MessageConsumer second = subscribe();
    assertThat(receive(second, 3)).isEqualTo(numbers(3));
    List<Message> rest = new ArrayList<>();
    while (rest.size() < BACKLOG) {
      Message message = next(second);
      message.acknowledge();
      rest.add(message);
    }

    assertThat(rest).map(Message::getJMSType).doesNotContain("early");
  }

  /** A JDBC store numbers what is read from it by its rows, which count only stored messages. */
  @Test
  void isMarkedAsRedeliveredOnJdbc() throws Exception {
    connectTo(broker().with("extension", "ClassicStores").with("store-kind", "jdbc"));
    subscribe().close();
    send(producer, "topic://other", 10 * BACKLOG);
    send(producer, "topic://" + TOPIC, BACKLOG, 1000, PERSISTENT);
    try (MessageConsumer first = subscribe()) {
      next(first);
      for (int number = 1; number < BACKLOG - 1; number++) {
        next(first).acknowledge();
      }
      next(first);
    }

    MessageConsumer second = subscribe();
    for (int number : List.of(0, BACKLOG - 1)) {
      Message message = next(second);
      assertThat(numberOf(message)).isEqualTo(number);
      assertThat(message.getJMSRedelivered()).as("the mark of %d", number).isTrue();
    }
  }

  private static Broker broker() throws Exception {
    return Matrix.broker()
        .with("persistent", true)
        .with("memory", 100_000)
        .withPolicy("policies: [{limit: {rate: 10000/s}}]");
  }

  private void connectTo(Broker broker) throws Exception {
    // The client's own filter would hide a repeat. H2 can spin in a query that runs during an
    // acknowledgement, so the broker does both on one thread.
    String url = start(broker).url() + "?jms.checkForDuplicates=false&jms.dispatchAsync=false";
    subscriber = clients.connect(url, "reader").createSession(false, INDIVIDUAL_ACKNOWLEDGE);
    producer = clients.session(url, null);
  }

  private MessageConsumer subscribe() throws JMSException {
    return subscriber.createDurableSubscriber(subscriber.createTopic(TOPIC), "s");
  }
}
