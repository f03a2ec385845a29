package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/** What becomes of the pages that a held subscriber has made its topic fill. */
@Tag(Matrix.ARTEMIS)
@Tag(Matrix.SLOW)
class PageCleanUpIT extends BrokerTest {
  private Broker broker;

  /** It puts its page writes off for long, so that one is pending when a subscriber closes. */
  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker()
                .with("persistent", true)
                .with("extension", "ArtemisBacklogs")
                .with("page-write-millis", 1000)
                .withPolicy("policies: [{when: {user: held}, limit: {rate: 1/h}}]"));
  }

  /** The broker deletes an address under {@code paged} with its last queue, and keeps the other. */
  @ParameterizedTest
  @CsvSource({"paged, false", "paged, true", "lasting, false"})
  void aTopicWorksOnWhenItsLastSubscriberLeavesDuringAPageWrite(String family, boolean transacted)
      throws Exception {
    String topic = unique(family);
    Session producer = clients.session(broker.nativeUrl(), null);
    MessageConsumer held = clients.consumer(broker.nativeUrl(), "held", "topic://" + topic);
    send(producer, "topic://" + topic, 100, 1000, NON_PERSISTENT);
    await().until(() -> broker.command("pages " + topic) > 0);

    Session busy =
        clients
            .connect(broker.nativeUrl(), null)
            .createSession(transacted, Session.AUTO_ACKNOWLEDGE);
    busy.createProducer(busy.createTopic(topic)).send(busy.createMessage(), NON_PERSISTENT, 4, 0);
    held.close();
    if (transacted) {
      busy.commit();
    }
    busy.close();

    MessageConsumer next = clients.consumer(broker.nativeUrl(), null, "topic://" + topic);
    send(producer, "topic://" + topic, 3);
    assertThat(receive(next, 3)).isEqualTo(numbers(3));
    await().until(() -> broker.command("pages " + topic) <= 1);
  }
}
