package sluice.it.classic;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/**
 * A drop rule for a queue does not follow its messages to where the broker or an operator puts
 * them.
 */
@Tag(Matrix.CLASSIC)
class DeadLettersIT extends BrokerTest {
  @Tag(Matrix.SLOW)
  @ParameterizedTest
  @CsvSource({"DLQ., '', DLQ.orders.eu", "'', .dead, orders.eu.dead"})
  void deadLettersAndMovedMessagesOutlastARestart(String prefix, String suffix, String deadLetters)
      throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .with("persistent", true)
                .with("extension", "ClassicOperations")
                .with("dead-letter-prefix", prefix)
                .with("dead-letter-suffix", suffix));
    Session session = clients.session(broker.url(), null);
    send(session, "queue://orders.eu", 20, 20, PERSISTENT);
    assertThat(broker.command("move orders.eu parked")).isEqualTo(20);
    Session rejecting =
        clients
            .connect(broker.url() + "?jms.redeliveryPolicy.maximumRedeliveries=0", null)
            .createSession(true, Session.SESSION_TRANSACTED);
    MessageConsumer consumer = rejecting.createConsumer(rejecting.createQueue("orders.eu"));
    send(session, "queue://orders.eu", 20, 20, PERSISTENT);
    for (int i = 0; i < 20; i++) {
      next(consumer);
      rejecting.rollback();
    }
    await().until(() -> broker.count(deadLetters) == 20);
    send(session, "queue://orders.us", 1, 20, PERSISTENT);
    clients.close();
    broker.jvm().awaitExit();

    broker
        .withPolicy("policies: [{when: {queue: orders.>}, max-delay: 100 ms, on-drop: discard}]")
        .start();

    await().until(() -> broker.count("orders.us") == 0);
    assertThat(receive(clients.consumer(broker.url(), null, "queue://" + deadLetters), 20))
        .isEqualTo(numbers(20));
    assertThat(receive(clients.consumer(broker.url(), null, "queue://parked"), 20))
        .isEqualTo(numbers(20));
  }

  @Test
  void whatAPolicyRemovesForAVirtualTopicIsAlsoRemovedFromAMessageThatIsMovedBack()
      throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .with("extension", "ClassicOperations")
                .withPolicy(
                    """
                    shapers: {quiet: {strip: {properties: [secret]}}}
                    policies: [{when: {topic: VirtualTopic.orders}, shape: quiet}]
                    """));
    String queue = "Consumer.a.VirtualTopic.orders";
    clients.consumer(broker.url(), null, "queue://" + queue).close();
    send(
        clients.session(broker.url(), null),
        "topic://VirtualTopic.orders",
        1,
        20,
        PERSISTENT,
        (message, n) -> message.setStringProperty("secret", "x"));
    broker.command("move " + queue + " ActiveMQ.DLQ");
    broker.command("move ActiveMQ.DLQ " + queue);

    Message message = next(clients.consumer(broker.url(), null, "queue://" + queue));

    assertThat(message.propertyExists("secret")).isFalse();
  }
}
