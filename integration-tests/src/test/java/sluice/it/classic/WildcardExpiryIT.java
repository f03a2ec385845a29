package sluice.it.classic;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/** Messages expire in a durable wildcard subscription while matching topics are being created. */
@Tag(Matrix.CLASSIC)
@Tag(Matrix.SLOW)
class WildcardExpiryIT extends BrokerTest {
  private static final int LIFE_MILLIS = 1000;

  @ParameterizedTest
  @ValueSource(strings = {"{limit: {rate: 1000/s}}", "{limit: {rate: 1000/s}, fair: {by: tenant}}"})
  void neitherBlocksTheOther(String policy) throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .with("persistent", true)
                .with("extension", "ClassicExpiryRace")
                .withPolicy("policies: [" + policy + "]"));
    Session session = clients.session(broker.url(), "reader");
    session.createDurableSubscriber(session.createTopic("news.>"), "s").close();
    sendExpiringAndLasting(session, 4, PERSISTENT);
    sendExpiringAndLasting(session, 4, NON_PERSISTENT);
    awaitExpiry();

    MessageConsumer consumer = session.createDurableSubscriber(session.createTopic("news.>"), "s");

    assertThat(receive(consumer, 4)).containsExactlyInAnyOrder(1, 3, 1, 3);
    assertThat(broker.command("created")).isEqualTo(4);
    await().until(() -> broker.count("ActiveMQ.DLQ") == 2);

    // This one expires in the client's buffer, which then tells the broker.
    sendExpiringAndLasting(session, 2, PERSISTENT);
    awaitExpiry();
    assertThat(receive(consumer, 1)).containsExactly(1);
    await().until(() -> broker.count("ActiveMQ.DLQ") == 3);
    assertThat(broker.command("created")).isEqualTo(5);
  }

  private static void sendExpiringAndLasting(Session session, int count, int mode)
      throws JMSException {
    send(
        session,
        "topic://news.today",
        count,
        20,
        mode,
        (m, n) -> m.setJMSExpiration(n % 2 == 0 ? LIFE_MILLIS : 0));
  }

  private static void awaitExpiry() {
    long expired = System.currentTimeMillis() + LIFE_MILLIS;
    await().until(() -> System.currentTimeMillis() > expired);
  }
}
