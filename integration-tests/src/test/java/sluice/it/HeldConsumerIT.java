package sluice.it;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static org.apache.activemq.ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Backlogs.urgentIf;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQMessageConsumer;
import org.apache.activemq.artemis.api.jms.ActiveMQJMSConstants;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.MessageAck;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.ArtemisConsole;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/** Places where a broker assumes that its consumers are served at once, and in order of arrival. */
class HeldConsumerIT extends BrokerTest {
  private static final String POLICY =
      """
      policies:
        - {when: {destination: sorted.>, selector: urgent}, importance: high}
        - {when: {destination: sorted.>}, window: off}
        - {when: {destination: browsed.>, operation: query}, limit: {bandwidth: 5 MB/s, burst: 10 KB}}
        - {when: {user: narrow-*}, window: {messages: 1, patience: 1 h}, precedence: 1}
      """;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = share(Matrix.broker().with("persistent", true).withPolicy(POLICY));
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aSortedDurableSubscriptionAnswersAPullWhenItIsEmpty() throws Exception {
    String topic = unique("sorted");
    Session session = clients.session(broker.url() + "?jms.prefetchPolicy.all=0", unique("pulls"));
    MessageConsumer consumer = session.createDurableSubscriber(session.createTopic(topic), "s");

    assertThat(consumer.receiveNoWait()).isNull();
    assertThat(consumer.receive(1)).isNull();
    send(session, "topic://" + topic, 2);
    assertThat(receive(consumer, 2)).containsExactly(0, 1);
    assertThat(consumer.receiveNoWait()).isNull();
  }

  /** The messages go out as 3, 4, 0, 1, 2. */
  @ParameterizedTest(name = "{0} seen, the last acknowledged: {1}")
  @CsvSource({"1, false, '[3]'", "3, false, '[3, 4, 0]'", "1, true, []", "3, true, '[3, 4]'"})
  @Tag(Matrix.CLASSIC)
  void aSortedDurableSubscriptionMarksJustWhatItsConsumerSaw(
      int seen, boolean acknowledgesLast, String marked) throws Exception {
    String topic = unique("sorted");
    Connection connection = connect(unique("marks"));
    Session session = connection.createSession(false, INDIVIDUAL_ACKNOWLEDGE);
    session.createDurableSubscriber(session.createTopic(topic), "s").close();
    send(session, "topic://" + topic, 5, 100, PERSISTENT, urgentIf(number -> number >= 3));
    try (MessageConsumer first = session.createDurableSubscriber(session.createTopic(topic), "s")) {
      receive(first, seen - 1);
      Message last = next(first);
      if (acknowledgesLast) {
        last.acknowledge();
      }
    }

    MessageConsumer second = session.createDurableSubscriber(session.createTopic(topic), "s");
    List<Integer> redelivered = new ArrayList<>();
    for (int left = acknowledgesLast ? 4 : 5; left > 0; left--) {
      Message message = next(second);
      if (message.getJMSRedelivered()) {
        redelivered.add(numberOf(message));
      }
    }
    assertThat(redelivered).hasToString(marked);
  }

  /** A lazy listener that is being closed can send such an acknowledgement. */
  @Test
  @Tag(Matrix.CLASSIC)
  void aSortedDurableSubscriptionMarksWhatARangeOfAcknowledgementsLeftOut() throws Exception {
    String topic = unique("sorted");
    ActiveMQConnection connection = (ActiveMQConnection) connect(unique("marks"));
    Session session = connection.createSession(false, CLIENT_ACKNOWLEDGE);
    ActiveMQMessageConsumer first =
        (ActiveMQMessageConsumer) session.createDurableSubscriber(session.createTopic(topic), "s");
    send(session, "topic://" + topic, 4, 100, PERSISTENT);
    next(first);
    ActiveMQMessage from = (ActiveMQMessage) next(first);
    MessageAck range =
        new MessageAck((ActiveMQMessage) next(first), MessageAck.STANDARD_ACK_TYPE, 2);
    range.setFirstMessageId(from.getMessageId());
    range.setConsumerId(first.getConsumerId());
    connection.syncSendPacket(range);
    first.close();

    MessageConsumer second = session.createDurableSubscriber(session.createTopic(topic), "s");

    Message leftOut = next(second);
    Message unseen = next(second);
    assertThat(List.of(numberOf(leftOut), numberOf(unseen))).containsExactly(0, 3);
    assertThat(List.of(leftOut.getJMSRedelivered(), unseen.getJMSRedelivered()))
        .containsExactly(true, false);
  }

  /** The client takes the large one first, while the others hold most of its credit. */
  @ParameterizedTest(name = "acknowledgement mode {0}")
  @ValueSource(ints = {AUTO_ACKNOWLEDGE, ActiveMQJMSConstants.PRE_ACKNOWLEDGE})
  @Tag(Matrix.ARTEMIS)
  void aLargeMessageThatItsClientPrefersIsNotStarvedOfCredit(int mode) throws Exception {
    String queue = unique("sorted");
    Session session = connect(unique("wide")).createSession(false, mode);
    send(session, "queue://" + queue, 1, 2_000_000, PERSISTENT);
    send(
        session,
        "queue://" + queue,
        9,
        99_000,
        PERSISTENT,
        (message, number) -> {
          message.setBooleanProperty("urgent", true);
          message.setJMSPriority(1);
        });

    MessageConsumer consumer = session.createConsumer(session.createQueue(queue));
    await()
        .until(
            () ->
                ArtemisConsole.call(session, "queue." + queue, "countDeliveringMessages", "")
                    .toString()
                    .equals(String.valueOf(broker.count(queue))));

    assertThat(receive(consumer, 10)).containsExactlyInAnyOrder(0, 0, 1, 2, 3, 4, 5, 6, 7, 8);
    send(session, "queue://" + queue, 30, 99_000, PERSISTENT);
    assertThat(receive(consumer, 30)).isEqualTo(numbers(30));
  }

  /** The client asks for more before it has returned the credit that it borrowed. */
  @Test
  @Tag(Matrix.ARTEMIS)
  void aBrowseGoesOnAfterEachLargeMessageOnCredit() throws Exception {
    String queue = unique("sorted");
    Session session = connect(unique("wide")).createSession(false, AUTO_ACKNOWLEDGE);
    send(session, "queue://" + queue, 20, 2_000_000, PERSISTENT);
    send(
        session,
        "queue://" + queue,
        1,
        100,
        PERSISTENT,
        (message, number) -> {
          message.setBooleanProperty("urgent", true);
          message.setJMSPriority(1);
        });

    List<Integer> seen = new ArrayList<>();
    for (Enumeration<?> all = session.createBrowser(session.createQueue(queue)).getEnumeration();
        all.hasMoreElements(); ) {
      seen.add(numberOf((Message) all.nextElement()));
    }

    assertThat(seen).hasSize(21).containsAll(numbers(20));
  }

  /** The client asks for more as soon as it has a large one's last chunk. */
  @Test
  @Tag(Matrix.ARTEMIS)
  void aBrowseGoesOnAfterEachLargeMessage() throws Exception {
    String queue = unique("browsed");
    Session session = connect(unique("wide")).createSession(false, AUTO_ACKNOWLEDGE);
    send(session, "queue://" + queue, 60, 110_000, PERSISTENT);

    List<Integer> seen = new ArrayList<>();
    for (Enumeration<?> all = session.createBrowser(session.createQueue(queue)).getEnumeration();
        all.hasMoreElements(); ) {
      seen.add(numberOf((Message) all.nextElement()));
    }

    assertThat(seen).isEqualTo(numbers(60));
  }

  /** Starting over would meet the same two messages for ever. */
  @Test
  @Tag(Matrix.ARTEMIS)
  void aGroupsMessageThatNobodySelectsHoldsUpNoLaterOne() throws Exception {
    String queue = unique("plain");
    Session session = connect(unique("wide")).createSession(false, AUTO_ACKNOWLEDGE);
    MessageConsumer other = session.createConsumer(session.createQueue(queue), "other");
    MessageConsumer owner = session.createConsumer(session.createQueue(queue), "NOT other");

    send(
        session,
        "queue://" + queue,
        4,
        100,
        PERSISTENT,
        (message, number) -> {
          message.setStringProperty("JMSXGroupID", "convoy");
          if (number > 0) {
            forOther(message, false);
          }
        });

    assertThat(receive(owner, 3)).containsExactly(1, 2, 3);
    assertThat(other.receiveNoWait()).isNull();
  }

  @ParameterizedTest
  @CsvSource({"plain", "sorted"})
  void whatOneConsumerAfterAnotherGivesBackStaysInOrder(String prefix) throws Exception {
    String queue = unique(prefix);
    send(clients.session(broker.nativeUrl(), null), "queue://" + queue, 10);

    assertThat(takeAndLeave(unique("wide"), queue, 10)).isEqualTo(numbers(10));
    assertThat(takeAndLeave(unique("narrow-"), queue, 1)).containsExactly(0);
    assertThat(takeAndLeave(unique("wide"), queue, 10)).isEqualTo(numbers(10));
  }

  @Test
  void aGroupStaysInOrderWhenAnotherSelectorHasSkippedItsFirstMessages() throws Exception {
    String queue = unique("plain");
    Session slow = connect(unique("narrow-")).createSession(false, CLIENT_ACKNOWLEDGE);
    MessageConsumer owner = slow.createConsumer(slow.createQueue(queue), "NOT other");
    Session session = connect(unique("wide")).createSession(false, AUTO_ACKNOWLEDGE);
    MessageConsumer other = session.createConsumer(session.createQueue(queue), "other");
    send(session, "queue://" + queue, 1, 100, PERSISTENT, (one, n) -> forOther(one, false));
    Message fillsTheWindow = next(owner);
    sendGroup(session, queue);
    send(session, "queue://" + queue, 1, 100, PERSISTENT, (one, n) -> forOther(one, true));
    next(other);
    fillsTheWindow.acknowledge();
    Message message = next(owner);
    sendGroup(session, queue);

    List<Integer> received = new ArrayList<>(List.of(numberOf(message)));
    while (received.size() < 20) {
      message.acknowledge();
      message = next(owner);
      received.add(numberOf(message));
    }
    assertThat(received.subList(0, 10)).isEqualTo(numbers(10));
    assertThat(received.subList(10, 20)).isEqualTo(numbers(10));
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void aQueueThatKeepsItsMessagesRepeatsNoGroupThatAnotherSelectorHasSkipped() throws Exception {
    String queue = unique("plain.kept");
    Session session = connect(unique("wide")).createSession(false, AUTO_ACKNOWLEDGE);
    MessageConsumer other = session.createConsumer(session.createQueue(queue), "other");
    sendGroup(session, queue);
    send(session, "queue://" + queue, 1, 100, PERSISTENT, (one, n) -> forOther(one, true));
    next(other);

    assertThat(receive(session.createConsumer(session.createQueue(queue), "NOT other"), 10))
        .isEqualTo(numbers(10));
  }

  private static void sendGroup(Session session, String queue) throws JMSException {
    send(
        session,
        "queue://" + queue,
        10,
        100,
        PERSISTENT,
        (message, number) -> {
          forOther(message, false);
          message.setStringProperty("JMSXGroupID", "convoy");
        });
  }

  private static void forOther(Message message, boolean other) throws JMSException {
    message.setBooleanProperty("other", other);
  }

  private List<Integer> takeAndLeave(String user, String queue, int count) throws JMSException {
    try (Connection connection = connect(user)) {
      Session session = connection.createSession(false, CLIENT_ACKNOWLEDGE);
      return receive(session.createConsumer(session.createQueue(queue)), count);
    }
  }

  private Connection connect(String user) throws JMSException {
    return clients.connect(broker.nativeUrl(), user);
  }
}
