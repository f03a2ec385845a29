package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.send;

import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;

/** Which policies match a message that Artemis has diverted, moved or set aside. */
@Tag(Matrix.ARTEMIS)
class ReroutedMessagesIT extends BrokerTest {
  private static final String POLICY =
      """
      policies:
        - {when: {queue: in.slow}, limit: {rate: 1/min}}
        - {when: {queue: in.urgent}, importance: high}
        - {when: {queue: orders.>}, max-delay: 2 s, on-drop: discard}
      """;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = share(Matrix.broker().with("extension", "ArtemisRoutes").withPolicy(POLICY));
  }

  @BeforeEach
  void emptyTheSharedQueue() throws Exception {
    broker.purge("work");
  }

  private Session session() throws JMSException {
    return clients.session(broker.nativeUrl() + "?consumerWindowSize=0", null);
  }

  @Test
  void aLimitFollowsItsMessagesThroughADivert() throws Exception {
    send(session(), "queue://in.slow", 3);
    MessageConsumer work = clients.consumer(broker.url(), null, "queue://work");

    assertThat(Traffic.receive(work, 1)).containsExactly(0);
    assertThat(work.receive(500)).isNull();
  }

  @Test
  void soDoesImportanceButNotForAClientThatWritesADivertsHeaders() throws Exception {
    Session session = session();
    send(session, "queue://in.plain", 1, 100, NON_PERSISTENT);
    send(
        session,
        "queue://work",
        1,
        200,
        NON_PERSISTENT,
        (message, number) -> {
          message.setStringProperty("_AMQ_ORIG_QUEUE", "from-in.urgent");
          message.setStringProperty("_AMQ_ORIG_ADDRESS", "in.urgent");
        });
    send(session, "queue://in.urgent", 1, 300, NON_PERSISTENT);

    MessageConsumer work = session.createConsumer(session.createQueue("work"));
    for (int bytes : List.of(300, 100, 200)) {
      assertThat(Traffic.next(work).getBody(byte[].class)).hasSize(bytes);
    }
  }

  @Test
  void noRuleForTheirFirstQueueDropsDeadExpiredOrMovedMessages() throws Exception {
    Session session = session();
    for (String step : List.of("fail", "expire", "park")) {
      send(session, "queue://orders.eu", 20, 100, PERSISTENT);
      assertThat(broker.command(step + " orders.eu")).isEqualTo(20);
    }
    // When a later message has been dropped, the rules have had their time.
    send(session, "queue://orders.us", 1);
    await().atMost(30, SECONDS).until(() -> broker.count("orders.us") == 0);

    assertThat(broker.count("orders.eu.late")).isEqualTo(20);
    assertThat(broker.count("orders.eu.failed")).isEqualTo(20);
    Inbox.of(session(), "queue://parked").awaitAll(20);
    Inbox retried = Inbox.of(clients.session(broker.nativeUrl(), null), "queue://orders.eu");
    assertThat(broker.command("retry orders.eu.failed")).isEqualTo(20);
    retried.awaitAll(20);
  }
}
