package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Threads;

/** What becomes of the pages that a held subscriber has made its topic fill. */
@Tag(Matrix.ARTEMIS)
@Tag(Matrix.SLOW)
class PageCleanUpIT extends BrokerTest {
  private Broker broker;

  /** It puts its page writes off for long, so that one is pending when a subscriber closes. */
  @BeforeAll
  void startBroker() throws Exception {
    assumeTrue(Matrix.kind() != BrokerKind.ARTEMIS_2_31, "page writes are put off from 2.40 on");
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
    MessageProducer stream = busy.createProducer(busy.createTopic(topic));
    stream.send(busy.createMessage(), NON_PERSISTENT, 4, 0);
    await().pollInterval(10, MILLISECONDS).until(() -> broker.command("writing " + topic) == 1);
    Thread closing = Threads.start("closing", held::close);
    while (closing.isAlive()) {
      stream.send(busy.createMessage(), NON_PERSISTENT, 4, 0);
      closing.join(5);
    }
    if (transacted) {
      busy.commit();
    }
    busy.createTemporaryQueue()
        .delete(); // The broker answers once the session's writes have ended.

    MessageConsumer next = clients.consumer(broker.nativeUrl(), null, "topic://" + topic);
    send(producer, "topic://" + topic, 3);
    assertThat(receive(next, 3)).isEqualTo(numbers(3));
    await().until(() -> broker.command("pages " + topic) <= 1);
  }
}
