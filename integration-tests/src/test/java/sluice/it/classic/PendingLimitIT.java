package sluice.it.classic;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/** The pending-message limit of the shipped configuration counts only a consumer's own backlog. */
@Tag(Matrix.CLASSIC)
class PendingLimitIT extends BrokerTest {
  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker()
                .with("pending-limit", 1000)
                .withPolicy("policies: [{when: {topic: paced.>}, limit: {rate: 2000/s}}]"));
  }

  @Test
  void aBurstThatSluicePacesArrivesWhole() throws Exception {
    String topic = "topic://" + unique("paced");
    Inbox inbox = Inbox.of(clients.session(broker.url(), null), topic);

    send(clients.session(broker.url(), null), topic, 8000, 10, NON_PERSISTENT);

    inbox.awaitAll(8000);
  }

  @Test
  void aConsumerThatHasStoppedStillMeetsTheLimit() throws Exception {
    String topic = "topic://" + unique("paced");
    MessageConsumer stopped =
        clients.consumer(broker.url() + "?jms.prefetchPolicy.all=100", null, topic);
    Session session = clients.session(broker.url(), null);
    Inbox witness = Inbox.of(clients.session(broker.url(), null), topic);
    send(session, topic, 2000, 10, NON_PERSISTENT);
    witness.awaitAll(2000);

    send(session, topic, 1, 10, NON_PERSISTENT);

    List<Integer> received = receive(stopped, 1100);
    assertThat(received.subList(0, 100)).isEqualTo(numbers(100));
    assertThat(received.get(100)).as("the first that was not discarded").isBetween(990, 1001);
  }
}
