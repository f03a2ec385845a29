package sluice.it;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Backlogs.fill;
import static sluice.it.support.Backlogs.urgentIf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;

/** Overtaking changes when a message is delivered on Artemis, and never whether it is. */
@Tag(Matrix.ARTEMIS)
class PagedOvertakingIT extends BrokerTest {
  private static final String POLICY = "policies: [{when: {selector: urgent}, importance: high}]";
  private static final String KEY = "_AMQ_LVQ_NAME";
  private static final int BYTES = 1000;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = share(paging());
  }

  private static Broker paging() throws IOException {
    return Matrix.broker()
        .with("persistent", true)
        .with("extension", "ArtemisBacklogs")
        .withPolicy(POLICY);
  }

  /** With 300 messages the queue pages, and with 3 it does not. */
  @ParameterizedTest
  @ValueSource(ints = {3, 300})
  void aLastValueQueueEndsOnTheNewestValue(int count) throws Exception {
    String queue = "queue://" + unique("latest");
    Inbox inbox = new Inbox();
    fill(
        clients.connect(broker.nativeUrl(), null),
        queue,
        count,
        BYTES,
        PERSISTENT,
        (message, number) -> {
          message.setStringProperty(KEY, number >= count - 2 ? "price" : "other" + number);
          message.setBooleanProperty("urgent", number == count - 1);
        });
    send(session(), queue, 1, BYTES, PERSISTENT, (last, number) -> last.setIntProperty("end", 1));

    MessageConsumer consumer = clients.consumer(broker.nativeUrl(), null, queue);
    for (var next = Traffic.next(consumer); !next.propertyExists("end"); ) {
      if ("price".equals(next.getStringProperty(KEY))) {
        inbox.add(Traffic.numberOf(next));
      }
      next = Traffic.next(consumer);
    }

    assertThat(inbox.numbers()).endsWith(count - 1);
    assertThat(broker.sluiceLines()).anyMatch(line -> line.contains("last-value queue is not"));
  }

  /**
   * A sender that does not wait for the store, as a bridge does not, fills the memory and goes on
   * into the pages before the journal has its first message.
   */
  @Test
  void pagedMessagesStayBehindThoseThatTheJournalIsStillWriting() throws Exception {
    Broker slow = start(paging().with("journal-late", true));

    MessageConsumer consumer = clients.consumer(slow.nativeUrl(), null, "queue://paged.racing");
    Session producer = clients.session(slow.nativeUrl() + "?blockOnDurableSend=false", null);
    MessageProducer sender = producer.createProducer(producer.createQueue("paged.racing"));
    for (int number = 0; number < 150; number++) {
      BytesMessage message = producer.createBytesMessage();
      message.writeBytes(Traffic.body(number, BYTES));
      sender.send(message);
    }

    // Each poll makes the queue look into its pages.
    List<Integer> received = new ArrayList<>();
    while (received.size() < 150) {
      Optional.ofNullable(consumer.receiveNoWait()).map(Traffic::numberOf).ifPresent(received::add);
    }

    assertThat(received).isEqualTo(Traffic.numbers(150));
  }

  /**
   * The broker stores each message with a duplicate id, such as a bridge's, in a transaction of its
   * own. Its page reader can pass one just before that commits, and meet the next just after.
   */
  @Test
  @Tag(Matrix.SLOW)
  void pagedMessagesStayBehindThoseThatWereCommittedLate() throws Exception {
    int count = 20_000;
    String queue = "queue://" + unique("paged");
    Inbox inbox = Inbox.of(clients.consumer(broker.nativeUrl(), null, queue));
    Session producer = clients.session(broker.nativeUrl() + "?blockOnDurableSend=false", null);

    send(
        producer,
        queue,
        count,
        BYTES,
        PERSISTENT,
        (message, number) -> message.setStringProperty("_AMQ_DUPL_ID", "id " + number));

    List<Integer> received = inbox.awaitAtLeast(count);
    assertThat(Traffic.numbers(count))
        .filteredOn(place -> !received.get(place).equals(place))
        .isEmpty();
  }

  @Test
  void aLastValueQueueBehindABridgeEndsOnTheNewestValue() throws Exception {
    send(
        session(),
        "queue://forwarded",
        2,
        BYTES,
        PERSISTENT,
        (message, number) -> {
          message.setStringProperty(KEY, "price");
          message.setBooleanProperty("urgent", number == 1);
        });

    broker.command("bridge");

    await().until(() -> broker.count("forwarded") == 0 && broker.count("newest") == 1);
    assertThat(receive(clients.consumer(broker.nativeUrl(), null, "queue://newest"), 1))
        .containsExactly(1);
  }

  /** Nothing overtakes in the first queue, which so takes what the stock broker takes. */
  @ParameterizedTest
  @CsvSource({"failing, 3", "dropping, 3", "sized, 80"})
  void urgentMessagesCountTowardThePageLimit(String family, long slack) throws Exception {
    long stock = flood(unique(family), false);
    String queue = unique(family);
    long sorted = flood(queue, true);

    assertThat(stock).isLessThan(400);
    assertThat(sorted).isCloseTo(stock, within(slack));

    receive(clients.consumer(broker.nativeUrl(), null, "queue://" + queue), (int) sorted);
    clients.close();
    await().until(() -> broker.count(queue) == 0);
    await().until(() -> flood(queue, true) > 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"paged", "counted"})
  void urgentMessagesThatNobodySelectsLeaveTheOthersReachable(String family) throws Exception {
    String queue = unique(family);
    fillWithBulkThenUrgent(broker, queue);

    assertThat(takeBulk(broker, queue)).isEqualTo(numbers(400));
  }

  @Test
  @Tag(Matrix.SLOW)
  void urgentMessagesThatNobodySelectsLeaveTheOthersReachableAfterARestart() throws Exception {
    Broker own = start(paging());
    fillWithBulkThenUrgent(own, "paged.q");
    clients.close();
    own.jvm().awaitExit();

    assertThat(takeBulk(own.start(), "paged.q")).isEqualTo(numbers(400));
  }

  @Test
  @Tag(Matrix.SLOW)
  void urgentMessagesLeaveMemoryForAnAddressThatCannotPage() throws Exception {
    Broker own = start(paging().with("memory", 2_000_000));
    Session session = clients.session(own.nativeUrl(), null);
    send(session, "queue://unpaged.q", 1, BYTES, PERSISTENT);
    var connection = clients.connect(own.nativeUrl(), null);
    fill(connection, "queue://paged.q", 3000, BYTES, PERSISTENT, urgentIf(number -> number > 200));

    send(session, "queue://unpaged.q", 99, BYTES, PERSISTENT);

    await().until(() -> own.count("unpaged.q") == 100);
    assertThat(own.sluiceLines()).anyMatch(line -> line.contains("'unpaged.q' cannot page"));
  }

  @Test
  @Tag(Matrix.SLOW)
  void aNewPolicyKeepsAGroupInTheOrderOfItsCommits() throws Exception {
    Broker own = start(Matrix.broker().withPolicy("policies: []"));
    Session early =
        clients.connect(own.nativeUrl(), null).createSession(Session.SESSION_TRANSACTED);
    Session late = clients.connect(own.nativeUrl(), null).createSession(Session.SESSION_TRANSACTED);
    for (Session session : List.of(late, early)) {
      send(
          session,
          "queue://q",
          1,
          BYTES,
          PERSISTENT,
          (message, number) -> {
            message.setStringProperty("JMSXGroupID", "g");
            message.setBooleanProperty("early", session == early);
          });
    }
    early.commit();
    await().until(() -> own.count("q") == 1);
    late.commit();
    await().until(() -> own.count("q") == 2);

    own.reload(POLICY);

    MessageConsumer consumer = clients.consumer(own.nativeUrl(), null, "queue://q");
    assertThat(Traffic.next(consumer).getBooleanProperty("early")).isTrue();
  }

  private Session session() throws JMSException {
    return clients.session(broker.nativeUrl(), null);
  }

  /** Sends 600 messages, or until one is refused, and returns how many the queue has. */
  private long flood(String queue, boolean urgent) throws Exception {
    try {
      send(session(), "queue://" + queue, 600, BYTES, PERSISTENT, urgentIf(n -> urgent && n > 70));
    } catch (JMSException refused) {
      assertThat(refused).hasMessageContaining("is full");
    }
    return broker.count(queue);
  }

  private void fillWithBulkThenUrgent(Broker target, String queue) throws JMSException {
    var connection = clients.connect(target.nativeUrl(), null);
    fill(connection, "queue://" + queue, 800, BYTES, PERSISTENT, urgentIf(number -> number >= 400));
  }

  private List<Integer> takeBulk(Broker target, String queue) throws JMSException {
    Session session = clients.session(target.nativeUrl() + "?dupsOKBatchSize=1", null);
    return receive(session.createConsumer(session.createQueue(queue), "NOT urgent"), 400);
  }
}
