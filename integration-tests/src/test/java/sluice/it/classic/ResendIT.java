package sluice.it.classic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.body;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;

import jakarta.jms.BytesMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.command.ActiveMQMessage;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/**
 * A message that a failover client or bridge sends again is delivered once, as on the stock broker.
 */
@Tag(Matrix.CLASSIC)
class ResendIT extends BrokerTest {
  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker()
                .with("persistent", true)
                .withPolicy(
                    "policies: [{when: {queue: sorted.>, selector: urgent}, importance: high}]"));
  }

  @ParameterizedTest
  @CsvSource({"plain, false", "sorted, false", "sorted, true"})
  void aResendOfAConsumedMessageIsSuppressed(String prefix, boolean urgent) throws Exception {
    String queue = unique(prefix);
    ActiveMQConnection connection = (ActiveMQConnection) clients.connect(broker.url(), null);
    Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    MessageProducer producer = session.createProducer(session.createQueue(queue));
    MessageConsumer consumer = clients.consumer(broker.url(), null, "queue://" + queue);

    for (int number = 0; number < 10; number++) {
      BytesMessage message = session.createBytesMessage();
      message.writeBytes(body(number, 20));
      message.setBooleanProperty("urgent", urgent);
      producer.send(message);
      Message received = next(consumer);
      assertThat(numberOf(received)).isEqualTo(number);
      await().until(() -> broker.count(queue) == 0);
      connection.syncSendPacket(((ActiveMQMessage) received).copy());
    }
  }
}
