package sluice.it.application;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.receive;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.ActiveMQMessageProducer;
import org.apache.activemq.ActiveMQQueueSender;
import org.apache.activemq.ActiveMQSession;
import org.apache.activemq.MessageTransformerSupport;
import org.apache.activemq.command.ActiveMQQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.application.support.Application;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Provider;
import sluice.it.support.Inbox;
import sluice.it.support.Traffic;
import sluice.testbed.Jvm;
import sluice.testbed.Threads;

/** The Active Object. */
class AsyncIT extends ApplicationTest {
  private static final String HELD =
      "policies: [{when: {operation: publish, queue: $.q}, async: 5, limit: {rate: 1/h}}]";

  @ParameterizedTest
  @EnumSource
  void theSenderGoesOnUntilTheQueueIsFullAndAllArriveInOrder(Provider provider) throws Exception {
    policy(HELD);
    Session session = session(provider);
    Inbox inbox = Inbox.of(session(provider), "queue://" + prefix + ".q");
    AtomicInteger begun = new AtomicInteger();
    FutureTask<Object> sender =
        inBackground(
            () -> {
              Traffic.send(
                  session,
                  "queue://" + prefix + ".q",
                  500,
                  100,
                  NON_PERSISTENT,
                  (message, number) -> begun.incrementAndGet());
              return null;
            });

    awaitWaiting(2);
    await().until(() -> begun.get() == 1 + 5 + 1);
    inbox.awaitAll(1);
    policy("policies: [{when: {queue: $.q}, async: 5}]");
    sender.get();
    inbox.awaitAll(500);
  }

  @ParameterizedTest
  @EnumSource
  void aRequestGetsItsIdAndKeepsItsPlace(Provider provider) throws Exception {
    policy(
        "policies: [{when: {operation: publish, queue: $.q}, async: true, limit: {rate: 2000/s}}]");
    Inbox inbox = Inbox.of(session(provider), "queue://" + prefix + ".q");
    List<Message> sent = new ArrayList<>();
    Queue replies = queue(session(provider), "replies");

    Traffic.send(
        session(provider),
        "queue://" + prefix + ".q",
        300,
        100,
        NON_PERSISTENT,
        (message, number) -> {
          if (number % 50 == 49) {
            message.setJMSReplyTo(replies);
          }
          sent.add(message);
        });

    inbox.awaitAll(300);
    assertThat(sent.get(0).getJMSMessageID()).as("handed off").isNull();
    assertThat(sent.get(0).getJMSTimestamp()).isPositive();
    assertThat(sent.get(0).getJMSDeliveryTime())
        .isEqualTo(provider == Provider.ARTEMIS ? 0 : sent.get(0).getJMSTimestamp());
    assertThat(sent.get(49).getJMSMessageID()).as("a request").isNotNull();
  }

  @ParameterizedTest
  @EnumSource
  void persistentAndTransactedSendsAreNeverHandedOff(Provider provider) throws Exception {
    policy("policies: [{async: true}]");
    Session transacted =
        connect(provider.factory()).createSession(true, Session.SESSION_TRANSACTED);
    transacted
        .createProducer(queue(transacted, "q"))
        .send(transacted.createTextMessage("rolled back"), NON_PERSISTENT, 4, 0);
    transacted.rollback();
    Session session = session(provider);
    Message persistent = session.createTextMessage("persistent");
    session.createProducer(queue(session, "q")).send(persistent);

    assertThat(persistent.getJMSMessageID()).isNotNull();
    MessageConsumer consumer = session.createConsumer(queue(session, "q"));
    assertThat(next(consumer).getBody(String.class)).isEqualTo("persistent");
    assertThat(consumer.receive(100)).isNull();
  }

  @Test
  void aBlobIsUploadedBeforeItsSendReturns() throws Exception {
    policy("policies: [{async: true}]");
    Path uploads = Files.createDirectories(POLICY.resolveSibling(prefix));
    ActiveMQConnectionFactory factory = (ActiveMQConnectionFactory) Provider.CLASSIC.factory();
    factory.getBlobTransferPolicy().setUploadUrl(uploads.toUri().toString());
    ActiveMQSession session = (ActiveMQSession) session(connect(factory));
    Message blob = session.createBlobMessage(new ByteArrayInputStream(new byte[10]));

    session.createProducer(queue(session, "q")).send(blob, NON_PERSISTENT, 4, 0);

    assertThat(blob.getJMSMessageID()).isNotNull();
    assertThat(uploads).isNotEmptyDirectory();
  }

  @Test
  void aFullQueueHonoursMaxWaitAndACloseSendsTheRest() throws Exception {
    policy(
        "policies: [{name: held, when: {queue: $.q}, async: 5, limit: {rate: 1/h, max-wait: 1 s}}]");
    Inbox inbox = Inbox.of(session(Provider.ARTEMIS), "queue://" + prefix + ".q");
    Connection connection = connect(Provider.ARTEMIS.factory());

    assertThatThrownBy(
            () ->
                Traffic.send(
                    session(connection), "queue://" + prefix + ".q", 7, 100, NON_PERSISTENT))
        .hasMessageContaining("policy 'held'");
    inbox.awaitAll(1);
    connection.close();

    inbox.awaitAll(6);
    await()
        .untilAsserted(
            () ->
                assertThat(Thread.getAllStackTraces())
                    .allSatisfy(
                        (thread, stack) ->
                            assertThat(thread.getName())
                                .as("%s", List.of(stack))
                                .doesNotStartWith("sluice-send")));
  }

  @ParameterizedTest
  @EnumSource
  void aGroupKeepsItsOrderWhateverTheImportance(Provider provider) throws Exception {
    policy(
        "{capacity: {send: 200 KB/s}, policies: [{async: true}, {when: {operation: publish, selector: urgent}, importance: high}]}");
    Inbox inbox = Inbox.of(session(provider), "queue://" + prefix + ".q");

    Traffic.send(
        session(provider),
        "queue://" + prefix + ".q",
        300,
        100,
        NON_PERSISTENT,
        (message, number) -> {
          message.setStringProperty("JMSXGroupID", "g");
          message.setBooleanProperty("urgent", number % 3 == 2);
        });

    inbox.awaitAll(300);
  }

  @Test
  void aRequestThatFailsItsMaxWaitIsNeverSent() throws Exception {
    policy("policies: [{when: {queue: $.q}, async: true, limit: {rate: 1/h, max-wait: 100 ms}}]");
    Session session = session(Provider.QPID);
    Queue replies = queue(session, "replies");
    assertThatThrownBy(
            () ->
                Traffic.send(
                    session,
                    "queue://" + prefix + ".q",
                    3,
                    100,
                    NON_PERSISTENT,
                    (message, number) -> message.setJMSReplyTo(number == 2 ? replies : null)))
        .hasMessageContaining("max-wait");

    policy("mode: off");

    MessageConsumer consumer = session.createConsumer(queue(session, "q"));
    assertThat(receive(consumer, 2)).containsExactly(0, 1);
    assertThat(consumer.receive(100)).isNull();
  }

  @ParameterizedTest
  @EnumSource
  void aJmsProducerHandsOffItsBodiesWithItsHeaders(Provider provider) throws Exception {
    policy(HELD);
    JMSContext context = closing(provider.factory().createContext());
    Queue queue = context.createQueue(prefix + ".q");
    byte[] reused = {1, 2};

    context
        .createProducer()
        .setDeliveryMode(NON_PERSISTENT)
        .setProperty("kind", 5)
        .setJMSType("type")
        .setPriority(6)
        .send(queue, "first")
        .send(queue, "text")
        .send(queue, reused)
        .send(queue, Map.<String, Object>of("key", 1L));
    reused[0] = 9;
    policy("mode: off");

    JMSConsumer consumer = context.createConsumer(queue);
    for (Object body : List.of("first", "text", new byte[] {1, 2}, Map.of("key", 1L))) {
      Message message = consumer.receive();
      Class<?> type = body instanceof Map ? Map.class : body.getClass();
      assertThat((Object) message.getBody(type)).isEqualTo(body);
      assertThat(
              List.of(
                  message.getObjectProperty("kind"),
                  message.getJMSType(),
                  message.getJMSPriority()))
          .containsExactly(5, "type", 6);
    }
  }

  @ParameterizedTest
  @EnumSource
  void whatAListenerSendsWhileItsConnectionClosesArrives(Provider provider) throws Exception {
    policy(
        "policies: [{when: {operation: publish, queue: $.q}, async: true, limit: {rate: 20/s}}]");
    Inbox inbox = Inbox.of(session(provider), "queue://" + prefix + ".q");
    Connection connection = connect(provider.factory());
    Semaphore go = new Semaphore(0);
    listen(
        connection,
        "in",
        (session, message) -> {
          go.acquire();
          Traffic.send(session, "queue://" + prefix + ".q", 20, 100, NON_PERSISTENT);
        });
    fill(provider, "in", 1);
    await().until(go::hasQueuedThreads);
    Thread closer =
        Threads.start("closer", provider == Provider.QPID ? connection::stop : connection::close);
    await().until(() -> closer.getState() != Thread.State.RUNNABLE);
    go.release();
    inbox.awaitAll(20);
    closer.join();
  }

  @Test
  void switchingOffKeepsTheOrderOfWhatWasHandedOff() throws Exception {
    policy(
        "policies: [{when: {operation: publish, queue: $.q}, importance: low, async: true, limit: {rate: 1/h}}]");
    Inbox inbox = Inbox.of(session(Provider.CLASSIC), "queue://" + prefix + ".q");
    Session session = session(Provider.CLASSIC);
    FutureTask<?> sender =
        inBackground(
            () -> {
              Traffic.send(session, "queue://" + prefix + ".q", 2000, 100, NON_PERSISTENT);
              return null;
            });
    awaitWaiting(2);
    policy("mode: off");
    sender.get();
    inbox.awaitAll(2000);
  }

  @Test
  void aProducerThatChangesMessagesIsNotPassedBy() throws Exception {
    policy("policies: [{async: true}]");
    ActiveMQSession session = (ActiveMQSession) session(Provider.CLASSIC);
    Queue queue = queue(session, "q");
    ActiveMQMessageProducer transforming = (ActiveMQMessageProducer) session.createProducer(queue);
    transforming.setTransformer(
        new MessageTransformerSupport() {
          @Override
          public Message producerTransform(Session in, MessageProducer by, Message message)
              throws JMSException {
            return in.createTextMessage("sealed");
          }

          @Override
          public Message consumerTransform(Session in, MessageConsumer by, Message message) {
            return message;
          }
        });
    MessageConsumer consumer = session.createConsumer(queue);
    for (MessageProducer producer : List.of(transforming, new Sealing(session, queue))) {
      producer.send(queue, session.createTextMessage("plain"), NON_PERSISTENT, 4, 0);
      assertThat(next(consumer).getBody(String.class)).isEqualTo("sealed");
    }
  }

  @Test
  void afterAFailureTheSenderSeesItsOwnErrors() throws Exception {
    policy("policies: [{async: true}]");
    ActiveMQConnectionFactory factory = (ActiveMQConnectionFactory) Provider.CLASSIC.factory();
    AtomicBoolean broken = new AtomicBoolean(true);
    factory.setTransformer(
        new MessageTransformerSupport() {
          @Override
          public Message producerTransform(Session in, MessageProducer by, Message message)
              throws JMSException {
            if (broken.get()) {
              throw new InvalidDestinationException("refused");
            }
            return message;
          }

          @Override
          public Message consumerTransform(Session in, MessageConsumer by, Message message) {
            return message;
          }
        });
    JMSContext context = closing(factory.createContext());
    JMSProducer producer = context.createProducer().setDeliveryMode(NON_PERSISTENT);
    Queue queue = context.createQueue(prefix + ".q");
    Message request = context.createMessage();
    request.setJMSReplyTo(queue);
    assertThatThrownBy(() -> producer.send(queue, request))
        .isInstanceOf(InvalidDestinationRuntimeException.class);

    producer.send(queue, "lost");
    await()
        .until(
            () ->
                Application.sluiceLines().stream()
                    .anyMatch(line -> line.contains("that message is lost")));
    for (int i = 0; i < 3; i++) {
      assertThatThrownBy(() -> producer.send(queue, "seen"))
          .isInstanceOf(InvalidDestinationRuntimeException.class);
    }
    broken.set(false);
    await()
        .until(
            () -> {
              Message message = context.createMessage();
              producer.send(queue, message);
              return message.getJMSMessageID() == null;
            });
  }

  /** A producer of the application's own. */
  private static final class Sealing extends ActiveMQQueueSender {
    Sealing(ActiveMQSession session, Queue queue) throws JMSException {
      super(session, (ActiveMQQueue) queue, 0);
    }

    @Override
    public void send(Destination to, Message message, int mode, int priority, long timeToLive)
        throws JMSException {
      super.send(to, session.createTextMessage("sealed"), mode, priority, timeToLive);
    }
  }

  @ParameterizedTest
  @EnumSource
  void anExitSendsTheRest(Provider provider) throws Exception {
    Inbox inbox = Inbox.of(session(provider), "queue://" + prefix + ".q");
    Path file = Files.writeString(POLICY.resolveSibling("exiting.yaml"), HELD.replace("$", prefix));
    try (Jvm jvm =
        new Jvm(
            Jvm.ownHome(),
            List.of(
                "-javaagent:" + Jvm.agentJar() + "=" + file,
                "-XX:TieredStopAtLevel=1",
                "-Dclassic.url=" + System.getProperty("classic.url"),
                "-Dartemis.url=" + System.getProperty("artemis.url"),
                "-cp",
                System.getProperty("java.class.path"),
                Exiting.class.getName(),
                prefix,
                provider.name()))) {
      assertThat(jvm.awaitExit()).isZero();
    }

    inbox.awaitAll(6);
  }

  /** Leaves with its connection open. */
  public static final class Exiting {
    public static void main(String[] arguments) throws Exception {
      Session session =
          Provider.valueOf(arguments[1])
              .factory()
              .createConnection()
              .createSession(false, Session.AUTO_ACKNOWLEDGE);
      Traffic.send(session, "queue://" + arguments[0] + ".q", 6, 100, NON_PERSISTENT);
      System.exit(0);
    }
  }
}
