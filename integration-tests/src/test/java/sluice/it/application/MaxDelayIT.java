package sluice.it.application;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.application.support.Application;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Provider;
import sluice.it.support.Inbox;
import sluice.it.support.Traffic;

/** {@code max-delay} at an application's gates. */
class MaxDelayIT extends ApplicationTest {
  private static final String SENDS =
      "policies: [{name: fresh, when: {operation: publish, queue: $.q}, limit: {rate: 1/h}, max-delay: 50 ms%s}]";

  private static void send(Session session, MessageProducer producer, String text, int deliveryMode)
      throws JMSException {
    producer.send(session.createTextMessage(text), deliveryMode, 4, 0);
  }

  private void assertOnlyTheFirstWasSent(Session session, MessageProducer producer)
      throws Exception {
    policy("mode: off");
    send(session, producer, "last", NON_PERSISTENT);
    MessageConsumer consumer = session.createConsumer(queue(session, "q"));
    assertThat(List.of(next(consumer).getBody(String.class), next(consumer).getBody(String.class)))
        .containsExactly("first", "last");
  }

  @ParameterizedTest
  @EnumSource(Provider.class)
  void anOverdueSendIsDroppedUnlessItWasPromised(Provider provider) throws Exception {
    policy(SENDS.formatted(""));
    Session session = session(provider);
    MessageProducer producer = session.createProducer(queue(session, "q"));
    Session transacted =
        connect(provider.factory()).createSession(true, Session.SESSION_TRANSACTED);
    send(session, producer, "first", NON_PERSISTENT);

    send(session, producer, "dropped", NON_PERSISTENT);
    assertThatThrownBy(() -> send(session, producer, "persistent", PERSISTENT))
        .isInstanceOf(JMSException.class)
        .hasMessageContaining("max-delay in policy 'fresh'");
    assertThatThrownBy(
            () ->
                send(
                    transacted,
                    transacted.createProducer(queue(session, "q")),
                    "transacted",
                    NON_PERSISTENT))
        .isInstanceOf(JMSException.class);
    transacted.commit();
    assertOnlyTheFirstWasSent(session, producer);
  }

  @Test
  void anOverdueSendInTheBackgroundIsDropped() throws Exception {
    // The first must not be overdue by the time that its thread has started.

    policy(SENDS.formatted(", async: true").replace("fresh", "background").replace("50 ms", "1 s"));
    Session session = session(Provider.CLASSIC);
    MessageProducer producer = session.createProducer(queue(session, "q"));
    send(session, producer, "first", NON_PERSISTENT);
    send(session, producer, "dropped", NON_PERSISTENT);

    await()
        .until(
            () ->
                Application.sluiceLines().stream()
                    .anyMatch(line -> line.contains("'background' dropped")));
    assertOnlyTheFirstWasSent(session, producer);
  }

  @ParameterizedTest
  @EnumSource(Provider.class)
  void aListenerSkipsWhatIsOverdueButNotAPersistentMessage(Provider provider) throws Exception {
    policy(
        "policies: [{when: {queue: $.q}, max-delay: 200 ms}, {when: {queue: $.q, selector: slow}, limit: {rate: 1/h}}, {when: {queue: $.q, selector: kept}, limit: {rate: 2/s}}]");
    Inbox inbox = new Inbox();
    listen(
        connect(provider.factory()),
        "q",
        (session, message) -> inbox.add(Traffic.numberOf(message)));
    Session session = session(provider);
    String queue = "queue://" + prefix + ".q";

    Traffic.send(
        session,
        queue,
        4,
        100,
        NON_PERSISTENT,
        (message, number) -> message.setBooleanProperty("slow", true));
    inbox.awaitAll(1);
    Traffic.send(
        session,
        queue,
        3,
        100,
        PERSISTENT,
        (message, number) -> message.setBooleanProperty("kept", true));

    assertThat(inbox.awaitAtLeast(4)).containsExactly(0, 0, 1, 2);
  }

  @ParameterizedTest
  @EnumSource(Provider.class)
  void aReceiveSkipsWhatMayBeDiscardedAndThatDoesNotComeBack(Provider provider) throws Exception {
    policy(
        "policies: [{when: {queue: $.q, selector: slow}, limit: {rate: 1/h}, max-delay: 200 ms, on-drop: discard}]");
    String queue = "queue://" + prefix + ".q";
    Session sender = session(provider);
    Traffic.send(
        sender,
        queue,
        5,
        100,
        PERSISTENT,
        (message, number) -> message.setBooleanProperty("slow", number < 4));
    try (Connection connection = connect(provider.factory())) {
      Session session = session(connection);
      assertThat(Traffic.receive(session.createConsumer(queue(session, "q")), 2))
          .containsExactly(0, 4);
    }

    policy("mode: off");
    Traffic.send(sender, queue, 1, 100, PERSISTENT);
    assertThat(Traffic.receive(sender.createConsumer(queue(sender, "q")), 1)).containsExactly(0);
  }
}
