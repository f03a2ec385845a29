package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static sluice.it.support.Backlogs.urgentIf;
import static sluice.it.support.Traffic.PATIENCE_MILLIS;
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
import java.util.List;
import java.util.stream.Stream;
import org.apache.activemq.ActiveMQMessageConsumer;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Protocol;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/** How many messages a consumer has in flight. */
class WindowIT extends BrokerTest {
  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker()
                .listen("amqp")
                .with("pending-limit", 1000)
                .withPolicy(
                    """
        policies:
          - {when: {destination: jobs.>, selector: urgent}, importance: 5}
          - {when: {destination: jobs.off.>}, window: off}
          - {when: {destination: mixed.*.alerts}, importance: high}
          - {when: {queue: long.>}, window: 1}
          - {when: {queue: fixed.>}, window: {messages: 2, patience: 100 ms}}
        """));
  }

  Stream<Protocol> jmsProtocols() {
    return Protocol.spoken()
        .filter(protocol -> protocol != Protocol.MQTT && protocol != Protocol.STOMP);
  }

  private Connection connect(Protocol protocol) throws JMSException {
    return protocol == Protocol.AMQP
        ? clients.adopt(new JmsConnectionFactory(broker.url("amqp")).createConnection())
        : clients.connect(protocol == Protocol.CORE ? broker.nativeUrl() : broker.url(), null);
  }

  /**
   * How many routine messages a worker that takes 10 ms for each gets between the sending of an
   * urgent one and its arrival.
   */
  private int passedBy(MessageConsumer worker, String destination) throws Exception {
    for (int i = 0; i < 30; i++) {
      next(worker);
      MILLISECONDS.sleep(10);
    }
    Session producer = clients.session(broker.nativeUrl(), null);
    send(producer, destination, 1, 10, NON_PERSISTENT, urgentIf(number -> true));
    int passed = 0;
    for (; !next(worker).getBooleanProperty("urgent"); passed++) {
      MILLISECONDS.sleep(passed < 20 ? 10 : 0);
    }
    return passed;
  }

  @ParameterizedTest
  @MethodSource("jmsProtocols")
  void anUrgentMessageDoesNotWaitBehindThePrefetch(Protocol protocol) throws Exception {
    String queue = "queue://" + unique("jobs");
    send(clients.session(broker.nativeUrl(), null), queue, 1500);
    Session session = connect(protocol).createSession(false, Session.AUTO_ACKNOWLEDGE);

    MessageConsumer worker = session.createConsumer(Clients.destination(session, queue));

    assertThat(List.of(passedBy(worker, queue), passedBy(worker, queue)))
        .allMatch(passed -> passed < 20);
  }

  @Test
  void withTheWindowOffThePrefetchIsFull() throws Exception {
    String queue = "queue://" + unique("jobs.off");
    send(clients.session(broker.nativeUrl(), null), queue, 1500);
    var worker = (ActiveMQMessageConsumer) clients.consumer(broker.url(), null, queue);

    // Classic sends more than a page of 200 only as acknowledgements come.
    receive(worker, 30);

    await().atMost(PATIENCE_MILLIS, MILLISECONDS).until(() -> worker.getMessageSize() > 950);
    assertThat(passedBy(worker, queue)).isGreaterThan(900);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aWildcardConsumersImportantQueueGetsTheFreePlace() throws Exception {
    String stem = "queue://mixed." + unique("").substring(1);
    Session producer = clients.session(broker.url(), null);
    producer.createProducer(Clients.destination(producer, stem + ".alerts"));
    send(producer, stem + ".bulk", 1500);

    assertThat(passedBy(clients.consumer(broker.url(), null, stem + ".*"), stem + ".alerts"))
        .isLessThan(20);
  }

  Stream<Arguments> lateAcknowledgers() {
    return jmsProtocols()
        .flatMap(
            protocol ->
                Stream.of(
                    arguments(protocol, "queue://jobs", Session.SESSION_TRANSACTED),
                    arguments(protocol, "queue://jobs", Session.CLIENT_ACKNOWLEDGE),
                    arguments(protocol, "topic://jobs", Session.DUPS_OK_ACKNOWLEDGE),
                    arguments(protocol, "queue://fixed", Session.CLIENT_ACKNOWLEDGE)));
  }

  @ParameterizedTest(name = "{0} on {1} in mode {2}")
  @MethodSource("lateAcknowledgers")
  void aConsumerThatAcknowledgesLateIsNotStarved(Protocol protocol, String stem, int mode)
      throws Exception {
    String destination = unique(stem);
    Session session = connect(protocol).createSession(mode == Session.SESSION_TRANSACTED, mode);
    MessageConsumer consumer = session.createConsumer(Clients.destination(session, destination));
    int count = mode == Session.DUPS_OK_ACKNOWLEDGE ? 60 : 300;
    send(clients.session(broker.nativeUrl(), null), destination, count);

    for (int number = 0; number < count; number++) {
      Message message = next(consumer);
      assertThat(numberOf(message)).isEqualTo(number);
      if (number % 20 == 19 && mode == Session.SESSION_TRANSACTED) {
        session.commit();
      } else if (number % 20 == 19 && mode == Session.CLIENT_ACKNOWLEDGE) {
        message.acknowledge();
      }
    }
  }

  @Test
  void optimizedAcknowledgementIsNotStarved() throws Exception {
    String queue = "queue://" + unique("jobs");
    Inbox inbox =
        Inbox.of(clients.session(broker.url() + "?jms.optimizeAcknowledge=true", null), queue);

    send(clients.session(broker.url(), null), queue, 1500);

    inbox.awaitAll(1500);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aWindowDoesNotMakeAPendingMessageLimitDiscard() throws Exception {
    String topic = "topic://" + unique("jobs");
    MessageConsumer consumer = clients.consumer(broker.url(), null, topic);

    send(clients.session(broker.url(), null), topic, 5000);

    assertThat(receive(consumer, 5000)).isEqualTo(numbers(5000));
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aPendingMessageLimitDiscardsRoutineMessagesFirst() throws Exception {
    String topic = "topic://" + unique("jobs");
    MessageConsumer consumer =
        clients.consumer(broker.url() + "?jms.prefetchPolicy.all=1", null, topic);

    send(
        clients.session(broker.url(), null),
        topic,
        3000,
        10,
        NON_PERSISTENT,
        urgentIf(number -> number == 5));

    assertThat(receive(consumer, 1001))
        .isEqualTo(
            Stream.concat(Stream.of(0, 5), numbers(3000).subList(2001, 3000).stream()).toList());
  }

  @ParameterizedTest
  @MethodSource("jmsProtocols")
  void withAWindowOfOneEachWorkerGetsOneLongJob(Protocol protocol) throws Exception {
    String queue = "queue://" + unique("long");
    send(clients.session(broker.nativeUrl(), null), queue, 3);

    for (int job = 0; job < 3; job++) {
      Session worker = connect(protocol).createSession(false, Session.CLIENT_ACKNOWLEDGE);
      assertThat(numberOf(next(worker.createConsumer(Clients.destination(worker, queue)))))
          .isEqualTo(job);
    }
  }
}
