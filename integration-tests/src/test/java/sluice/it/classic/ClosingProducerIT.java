package sluice.it.classic;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.body;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;

/** A producer that closes while its connection is paused loses none of its sends. */
@Tag(Matrix.CLASSIC)
@Tag(Matrix.SLOW)
class ClosingProducerIT extends BrokerTest {
  /** The smaller burst fits the sockets' buffers, and the larger one blocks its producer. */
  @ParameterizedTest
  @CsvSource({"tcp, 400", "nio, 1500"})
  void allSendsArrive(String scheme, int count) throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .listen("nio")
                .withPolicy(
                    "policies: [{when: {operation: publish, queue: feed}, limit: {rate: 5/s}}]"));
    Inbox inbox = Inbox.of(clients.session(broker.url(), null), "queue://feed");
    // With the client's own time for closing, and frequent keep-alives from the broker.
    Connection connection =
        new ActiveMQConnectionFactory(broker.url(scheme) + "?wireFormat.maxInactivityDuration=3000")
            .createConnection();
    Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    MessageProducer producer = session.createProducer(session.createQueue("feed"));
    for (int number = 0; number < count; number++) {
      BytesMessage message = session.createBytesMessage();
      message.writeBytes(body(number, 200));
      producer.send(message, NON_PERSISTENT, Message.DEFAULT_PRIORITY, 0);
    }
    assertThat(inbox.size()).as("those that the limit has let through").isLessThan(count / 2);

    connection.close();

    inbox.awaitAll(count);
  }

  @ParameterizedTest
  @ValueSource(strings = {"detach", "stop"})
  void whatWasReadAheadIsStoredBeforeTheAgentOrTheBrokerGoes(String end) throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .listen("nio")
                .with("persistent", true)
                .withPolicy(
                    "policies: [{when: {operation: publish, queue: feed}, limit: {rate: 1/h}}]"));
    Session session = clients.session(broker.url("nio") + "?jms.useAsyncSend=true", null);
    MessageProducer producer = session.createProducer(session.createQueue("feed"));
    for (int number = 0; number < 900; number++) {
      BytesMessage message = session.createBytesMessage();
      message.writeBytes(body(number, 200));
      producer.send(message);
    }

    // A stock broker too loses what it has not begun to read when it stops.
    await().until(() -> broker.count("feed") > 0);

    if (end.equals("detach")) {
      assertThat(Jvm.command("detach", broker.jvm().pid()).awaitExit()).isZero();
    } else {
      broker.jvm().awaitExit();
      broker.withoutAgent().start();
    }

    Inbox.of(clients.session(broker.url(), null), "queue://feed").awaitAll(900);
  }
}
