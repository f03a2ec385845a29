package sluice.it.application;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.receive;

import jakarta.jms.Connection;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Provider;
import sluice.it.support.Inbox;
import sluice.it.support.Traffic;
import sluice.testbed.Jvm;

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
