package sluice.it.classic;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Backlogs.chosenFirst;
import static sluice.it.support.Backlogs.fill;
import static sluice.it.support.Backlogs.urgentIf;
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
import org.apache.activemq.ActiveMQSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;

/** Sorting keeps to what each of Classic's stores can do. */
@Tag(Matrix.CLASSIC)
@Tag(Matrix.SLOW)
class StoresIT extends BrokerTest {
  private static final String POLICY =
      "policies: [{when: {destination: '>', selector: urgent}, importance: high}]\n";

  @Test
  void onJdbcEachQueueOfACompositeGivesItsOwnCopy() throws Exception {
    Broker broker = start(broker().with("store-kind", "jdbc").withPolicy(POLICY));
    fill(
        clients.connect(broker.url(), null),
        "queue://both",
        100,
        20,
        PERSISTENT,
        urgentIf(n -> n >= 90));
    clients.close();
    broker.jvm().awaitExit();
    broker.start();

    for (String queue : List.of("right", "left")) {
      MessageConsumer consumer = clients.consumer(broker.url(), null, "queue://" + queue);
      for (int number : chosenFirst(100, n -> n >= 90)) {
        Message message = next(consumer);
        assertThat(message.getJMSDestination()).hasToString("queue://" + queue);
        assertThat(numberOf(message)).isEqualTo(number);
      }
      await().until(() -> broker.count(queue) == 0);
    }
  }

  @Test
  void onJdbcAMomentWithoutMemorySkipsNoMessageOfADurableSubscription() throws Exception {
    Broker broker = start(broker().with("store-kind", "jdbc").withPolicy(POLICY));
    durable(broker, "a", "", Session.AUTO_ACKNOWLEDGE).close();
    send(clients.session(broker.url(), null), "topic://news", 10, 20, PERSISTENT);

    assertThat(broker.command("read-with-gap news")).isEqualTo(10);
  }

  @ParameterizedTest
  @CsvSource({"mkahadb, true", "mkahadb-concurrent-topics, false"})
  void aDurableSubscriptionIsSortedOnlyIfItsInnerStoreAllowsIt(String store, boolean sorted)
      throws Exception {
    Broker broker = start(broker().with("store-kind", store).withPolicy(POLICY));
    MessageConsumer consumer =
        durable(broker, "a", "?jms.prefetchPolicy.all=0", Session.AUTO_ACKNOWLEDGE);

    send(
        clients.session(broker.url(), null),
        "topic://news",
        50,
        20,
        PERSISTENT,
        urgentIf(n -> n == 49));

    assertThat(receive(consumer, 50)).isEqualTo(chosenFirst(50, n -> sorted && n == 49));
    assertThat(
            Jvm.command("status", broker.jvm().pid()).output().toString().contains("left alone:"))
        .isEqualTo(!sorted);
  }

  @Test
  void afterACrashTheStockBrokerRepeatsNothingThatASubscriberAcknowledged() throws Exception {
    Broker broker = start(broker().withPolicy(POLICY));
    MessageConsumer consumer =
        durable(broker, "a", "?jms.prefetchPolicy.all=0", Session.AUTO_ACKNOWLEDGE);
    durable(broker, "b", "", Session.AUTO_ACKNOWLEDGE).close();
    fill(
        clients.connect(broker.url(), null),
        "topic://news",
        100,
        20,
        PERSISTENT,
        urgentIf(n -> n >= 90));
    List<Integer> received = new ArrayList<>(receive(consumer, 30));
    consumer.close();
    // This write is synced, and so are the acknowledgements before it.
    send(clients.session(broker.url(), null), "queue://synced", 1, 20, PERSISTENT);
    broker.jvm().close();
    clients.abandon();

    broker.withoutAgent().start();
    send(
        clients.session(broker.url(), null),
        "topic://news",
        1,
        20,
        PERSISTENT,
        (message, n) -> message.setBooleanProperty("last", true));
    consumer = durable(broker, "a", "", Session.AUTO_ACKNOWLEDGE);
    for (Message message = next(consumer);
        !message.propertyExists("last");
        message = next(consumer)) {
      received.add(numberOf(message));
    }

    assertThat(received).containsExactlyInAnyOrderElementsOf(numbers(100));
  }

  @ParameterizedTest
  @ValueSource(strings = {"off", "observe"})
  void aPolicyThatIsNotEnforcedLeavesTheIndexAsTheStockBrokerWritesIt(String mode)
      throws Exception {
    Broker broker = start(broker().withPolicy(POLICY + "mode: " + mode));
    MessageConsumer consumer = durable(broker, "a", "", ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE);
    send(clients.session(broker.url(), null), "topic://news", 3, 20, PERSISTENT);
    List<Message> messages = List.of(next(consumer), next(consumer), next(consumer));

    messages.get(2).acknowledge();
    messages.get(0).acknowledge();
    consumer.close();
    clients.close();

    assertThat(broker.command("last-ack news")).isZero();
  }

  private MessageConsumer durable(Broker broker, String user, String options, int mode)
      throws JMSException {
    Session session = clients.connect(broker.url() + options, user).createSession(false, mode);
    return session.createDurableSubscriber(session.createTopic("news"), "s");
  }

  private static Broker broker() throws Exception {
    return Matrix.broker().with("persistent", true).with("extension", "ClassicOperations");
  }
}
