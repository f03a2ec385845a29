package sluice.it.classic;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Backlogs.fill;
import static sluice.it.support.Backlogs.urgentIf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;

import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/**
 * Important messages that nobody takes do not keep a queue's other messages from their consumer.
 */
@Tag(Matrix.CLASSIC)
class SelectiveConsumerIT extends BrokerTest {
  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker()
                .with("persistent", true)
                .with("queue-memory", 4 << 20)
                .withPolicy(
                    """
                    policies:
                      - {when: {queue: ranked.>, selector: urgent}, importance: high}
                      - {when: {queue: fair.>}, fair: {by: tenant}}
                    """));
  }

  @ParameterizedTest
  @CsvSource({"500, 200, 20, 2", "1500, 3000, 20, 1", "300, 300, 30000, 2"})
  void bulkArrivesBehindUrgentMessagesThatNobodySelects(
      int bulk, int urgent, int bytes, int deliveryMode) throws Exception {
    String queue = "queue://" + unique("ranked");
    fill(
        clients.connect(broker.url(), null),
        queue,
        bulk + urgent,
        bytes,
        deliveryMode,
        urgentIf(n -> n >= bulk));

    assertThat(receive(selecting(queue, "urgent = false"), bulk)).isEqualTo(numbers(bulk));
    assertThat(receive(selecting(queue, "urgent = true"), urgent))
        .isEqualTo(numbers(bulk + urgent).subList(bulk, bulk + urgent));
  }

  @Test
  @Tag(Matrix.SLOW)
  void aTenantsMessagesArriveBehindLaterTenantsThatNobodySelects() throws Exception {
    String queue = "queue://" + unique("fair");
    fill(
        clients.connect(broker.url(), null),
        queue,
        1000,
        20,
        PERSISTENT,
        (message, n) -> message.setIntProperty("tenant", n < 500 ? 0 : n));

    assertThat(receive(selecting(queue, "tenant = 0"), 500)).isEqualTo(numbers(500));
  }

  private MessageConsumer selecting(String queue, String selector) throws JMSException {
    Session session = clients.session(broker.url(), null);
    return session.createConsumer(Clients.destination(session, queue), selector);
  }
}
