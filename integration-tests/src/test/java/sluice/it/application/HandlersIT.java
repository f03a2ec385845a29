package sluice.it.application;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import javax.transaction.xa.XAResource;
import org.apache.activemq.command.XATransactionId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.application.support.Application;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Crowd;
import sluice.it.application.support.Provider;
import sluice.it.support.Inbox;
import sluice.it.support.Traffic;
import sluice.testbed.Threads;

/** The handler gate, for listeners and for threads that poll. */
class HandlersIT extends ApplicationTest {
  private static final String ONE_HANDLER =
      """
      capacity: {handlers: 1}
      scheduling: {strategy: strict}
      policies:
        - {when: {queue: "*.high"}, importance: high}
        - {when: {queue: "*.low"}, importance: low}
        - {lease: 1 h}
      """;
  private static final String ONE_AT_ONCE = "policies: [{limit: {concurrent: 1}, lease: 1 h}]";

  /** Each of these leaves a single permit for all calls. */
  enum Scarcity {
    HANDLERS,
    CONCURRENT
  }

  /** How a listener waits for its reply. */
  enum Reply {
    RECEIVED,
    FROM_ANOTHER_LISTENER
  }

  @ParameterizedTest
  @EnumSource
  void waitingListenersRunOneByOneByImportance(Provider provider) throws Exception {
    policy(ONE_HANDLER);
    Connection connection = connect(provider.factory());
    Semaphore release = occupy(provider, connection);
    List<String> order = new CopyOnWriteArrayList<>();
    for (String queue : List.of("low", "medium", "high")) {
      fill(provider, queue, 1);
      listen(connection, queue, (session, message) -> order.add(queue));
    }
    awaitWaiting(3);

    release.release();

    await().untilAsserted(() -> assertThat(order).containsExactly("high", "medium", "low"));
  }

  @Test
  void autoAddsHandlersForListenersThatLeaveTheCoresIdle() throws Exception {
    policy("capacity: {handlers: auto}");
    int listeners = 4 * Runtime.getRuntime().availableProcessors();
    Connection connection = connect(Provider.CLASSIC.factory());
    Crowd calls = new Crowd();
    for (int i = 0; i < listeners; i++) {
      listen(
          connection,
          "calls",
          (session, message) ->
              calls.visit(() -> Threads.sleepUntil(System.nanoTime() + 20_000_000)));
    }
    Traffic.send(session(Provider.CLASSIC), "queue://" + prefix + ".calls", 1000 * listeners);
    await().until(() -> calls.present() == listeners);
    assertThat(Thread.getAllStackTraces().keySet())
        .anyMatch(thread -> thread.getName().equals("sluice-regulator"));
  }

  @ParameterizedTest
  @EnumSource
  void aBurstNeverHasMoreThan25CallsAtOnceAndOtherListenersRunFreely(Provider provider)
      throws Exception {
    policy("policies: [{when: {queue: $.builds}, limit: {concurrent: 25}}]");
    Connection connection = connect(provider.factory());
    Crowd builds = new Crowd();
    CompletableFuture<Void> open = new CompletableFuture<>();
    for (int i = 0; i < 40; i++) {
      listen(
          connection,
          "builds",
          (session, message) ->
              builds.visit(
                  () -> {
                    open.join();
                    Threads.sleepUntil(System.nanoTime() + 1_000_000);
                  }));
    }
    Traffic.send(session(provider), "queue://" + prefix + ".builds", 3000);
    awaitWaiting(15);
    assertThat(builds.present()).isEqualTo(25);

    Inbox other = Inbox.of(session(connection), "queue://" + prefix + ".other");
    fill(provider, "other", 20);
    other.awaitAll(20);
    open.complete(null);

    assertThat(builds.mostOf(3000)).isEqualTo(25);
  }

  @ParameterizedTest
  @EnumSource
  void aPolledMessageHoldsItsPermitUntilTheNextReceiveCommitOrClose(Provider provider)
      throws Exception {
    policy(ONE_HANDLER);
    fill(provider, "polled", 3);
    Connection connection = connect(provider.factory());
    Semaphore handled = new Semaphore(0);
    listen(connection, "high", (session, message) -> handled.release());
    JMSContext context = closing(provider.factory().createContext(Session.SESSION_TRANSACTED));
    JMSConsumer consumer = context.createConsumer(context.createQueue(prefix + ".polled"));

    consumer.receive();
    assertHeldUntil(provider, handled, context::commit);
    // Classic's client has no receiveBody.
    assertThat(
            provider == Provider.CLASSIC
                ? numberOf(consumer.receive())
                : numberOf(consumer.receiveBody(byte[].class)))
        .isEqualTo(1);
    assertHeldUntil(provider, handled, () -> consumer.receive(20_000));
    assertHeldUntil(provider, handled, consumer::close);
  }

  @Test
  void aLeaseEndsThePermitOfAThreadThatNeverComesBack() throws Exception {
    policy("{capacity: {handlers: 1}, policies: [{limit: {concurrent: 1}, lease: 200 ms}]}");
    fill(Provider.CLASSIC, "polled", 1);
    fill(Provider.CLASSIC, "heard", 5);
    Session session = session(Provider.CLASSIC);
    // The listener must be waiting before the lease ends, so all that takes time comes first.
    Connection listening = closing(Provider.CLASSIC.factory().createConnection());
    Inbox heard = Inbox.of(session(listening), "queue://" + prefix + ".heard");
    next(session.createConsumer(queue(session, "polled")));

    listening.start();
    heard.awaitAll(5);

    await()
        .until(
            () ->
                Application.sluiceLines().stream().anyMatch(line -> line.contains("set 'lease'")));
  }

  static Stream<Arguments> requestReply() {
    return Stream.of(Scarcity.values())
        .flatMap(
            scarcity ->
                Stream.of(Reply.values())
                    .flatMap(
                        reply ->
                            Stream.of(Provider.values())
                                .map(provider -> Arguments.of(provider, scarcity, reply))));
  }

  @ParameterizedTest
  @MethodSource("requestReply")
  void requestReplyInsideAListenerDoesNotDeadlock(Provider provider, Scarcity scarcity, Reply reply)
      throws Exception {
    policy(scarcity == Scarcity.HANDLERS ? ONE_HANDLER : ONE_AT_ONCE);
    Connection connection = connect(provider.factory());
    listen(
        connection,
        "service",
        (session, request) -> {
          try (MessageProducer producer = session.createProducer(request.getJMSReplyTo())) {
            producer.send(session.createTextMessage("reply"));
          }
        });
    Crowd answered = new Crowd();
    for (int i = 0; i < 3; i++) {
      Session asking = session(connection);
      Destination replyTo = i == 0 ? asking.createTemporaryQueue() : queue(asking, "replies" + i);
      MessageProducer requests = asking.createProducer(queue(asking, "service"));
      MessageConsumer replies = session(connection).createConsumer(replyTo);
      Semaphore heard = new Semaphore(0);
      if (reply == Reply.FROM_ANOTHER_LISTENER) {
        replies.setMessageListener(message -> heard.release());
      }
      listen(
          connection,
          "jobs" + i,
          (session, job) -> {
            Message request = asking.createMessage();
            request.setJMSReplyTo(replyTo);
            requests.send(request);
            if (reply == Reply.RECEIVED) {
              replies.receive();
            } else {
              heard.acquire();
            }
            answered.visit();
          });
      fill(provider, "jobs" + i, 10);
    }

    assertThat(answered.mostOf(30))
        .isLessThanOrEqualTo(reply == Reply.RECEIVED || scarcity == Scarcity.CONCURRENT ? 1 : 3);
  }

  @ParameterizedTest
  @EnumSource
  void aListenerThatWaitsToSendLendsItsPermit(Provider provider) throws Exception {
    policy(
        "{capacity: {handlers: 1}, policies: [{when: {operation: publish, queue: $.out}, limit: {rate: 1/h}}]}");
    fill(provider, "in", 2);
    Connection connection = connect(provider.factory());
    listen(
        connection,
        "in",
        (session, message) ->
            session.createProducer(queue(session, "out")).send(session.createMessage()));
    awaitWaiting(1);
    fill(provider, "other", 5);

    Inbox.of(session(connection), "queue://" + prefix + ".other").awaitAll(5);

    policy("mode: off");
  }

  @ParameterizedTest
  @EnumSource
  void aCloseDoesNotWaitOutALimitAndLosesNothing(Provider provider) throws Exception {
    policy("policies: [{when: {queue: $.q}, limit: {rate: 1/h}}]");
    fill(provider, "q", 20);
    Connection connection = connect(provider.factory());
    Inbox inbox = Inbox.of(session(connection), "queue://" + prefix + ".q");
    awaitWaiting(1);
    inbox.awaitAll(1);

    connection.close();

    policy("mode: off");
    Session session = session(provider);
    session
        .createConsumer(queue(session, "q"))
        .setMessageListener(message -> inbox.add(numberOf(message)));
    await()
        .untilAsserted(
            () -> assertThat(inbox.numbers().stream().distinct().toList()).isEqualTo(numbers(20)));
  }

  @ParameterizedTest
  @EnumSource
  void aListenerMayPassItsMessageToAnotherThreadAndWait(Scarcity scarcity) throws Exception {
    policy(
        scarcity == Scarcity.HANDLERS
            ? "capacity: {handlers: 1}"
            : "policies: [{limit: {concurrent: 1}}]");
    Inbox inbox = new Inbox();
    MessageListener delegate = message -> inbox.add(numberOf(message));
    listen(
        connect(Provider.CLASSIC.factory()),
        "q",
        (session, message) ->
            inBackground(
                    () -> {
                      delegate.onMessage(message);
                      return null;
                    })
                .get());
    fill(Provider.CLASSIC, "q", 20);
    inbox.awaitAll(20);
  }

  @Test
  void aCloseDoesNotWaitForAPermitForEver() throws Exception {
    policy(ONE_AT_ONCE);
    Semaphore release = occupy(Provider.CLASSIC, connect(Provider.CLASSIC.factory()));
    fill(Provider.CLASSIC, "q", 1);
    Connection connection = connect(Provider.CLASSIC.factory());
    Inbox inbox = Inbox.of(session(connection), "queue://" + prefix + ".q");
    awaitWaiting(1);

    connection.close();

    inbox.awaitAll(1);
    release.release();
  }

  enum Ending {
    STOP,
    CLOSE
  }

  @ParameterizedTest
  @EnumSource
  void aStopOrCloseWaitsForAReceiveThatIsHeldWithItsMessage(Ending ending) throws Exception {
    policy(ONE_AT_ONCE);
    Semaphore release = occupy(Provider.CLASSIC, connect(Provider.CLASSIC.factory()));
    fill(Provider.CLASSIC, "q", 1);
    Connection connection = connect(Provider.CLASSIC.factory());
    Session session = session(connection);
    MessageConsumer consumer = session.createConsumer(queue(session, "q"));
    FutureTask<?> receiving = inBackground(consumer::receive);
    awaitWaiting(1);

    if (ending == Ending.CLOSE) {
      connection.close();
    } else {
      connection.stop();
    }

    assertThat(waiting()).isEmpty();
    assertThat(numberOf((Message) receiving.get())).isZero();
    release.release();
  }

  @ParameterizedTest
  @EnumSource
  void aBrowserWaitsForALimitOnQuery(Provider provider) throws Exception {
    policy("policies: [{when: {operation: query, queue: $.q}, limit: {rate: 1/h, burst: 3}}]");
    fill(provider, "q", 10);
    Session session = session(provider);
    Inbox seen = new Inbox();
    FutureTask<?> browsing =
        inBackground(
            () -> {
              for (Enumeration<?> all = session.createBrowser(queue(session, "q")).getEnumeration();
                  all.hasMoreElements(); ) {
                seen.add(numberOf((Message) all.nextElement()));
              }
              return null;
            });

    awaitWaiting(1);
    assertThat(seen.numbers()).isEqualTo(numbers(3));
    policy("mode: off");
    browsing.get();
    seen.awaitAll(10);
  }

  @ParameterizedTest
  @EnumSource
  void rollbackAndRedeliveryAreAsWithoutAPolicy(Provider provider) throws Exception {
    policy("mode: off");
    List<String> stock = rollBack(provider, "stock");
    policy(
        "{capacity: {handlers: 1, send: 1 MB/s}, policies: [{when: {operation: [publish, subscribe]}, async: true, limit: {rate: 200/s, concurrent: 1}}]}");

    assertThat(rollBack(provider, "managed"))
        .isEqualTo(stock)
        .contains("0 again", "forwarded 0")
        .doesNotHaveDuplicates();
  }

  /** On brokers without the agent: the priority is all that reaches them. */
  @ParameterizedTest
  @EnumSource
  void urgencySurvivesAPipelineWhoseWorkersDoNotCopyIt(Provider provider) throws Exception {
    policy(
        """
        policies:
          - {when: {queue: $.stage1, selector: urgent}, importance: critical, set-jms-priority: true}
          - {when: {operation: publish, queue: $.>}, importance: inherit, set-jms-priority: true, precedence: -1}
        """);
    Connection connection = connect(provider.factory());
    for (int stage = 1; stage <= 3; stage++) {
      String onward = "stage" + (stage + 1);
      listen(
          connection,
          "stage" + stage,
          (session, job) -> {
            try (MessageProducer producer = session.createProducer(queue(session, onward))) {
              producer.send(session.createTextMessage(String.valueOf(nameOf(job))));
            }
          });
    }
    Traffic.send(
        session(provider),
        "queue://" + prefix + ".stage1",
        5,
        100,
        PERSISTENT,
        (message, number) -> message.setBooleanProperty("urgent", number == 3));

    Session session = session(connection);
    MessageConsumer results = session.createConsumer(queue(session, "stage4"));
    Map<String, Integer> priorities = new HashMap<>();
    while (priorities.size() < 5) {
      Message result = next(results);
      priorities.put(result.getBody(String.class), result.getJMSPriority());
    }
    assertThat(priorities).isEqualTo(Map.of("0", 4, "1", 4, "2", 4, "3", 9, "4", 4));
  }

  private static Object nameOf(Message job) throws JMSException {
    return job instanceof TextMessage text ? text.getText() : numberOf(job);
  }

  /** Starts a call that lasts until the result is released. */
  private Semaphore occupy(Provider provider, Connection connection) throws Exception {
    Semaphore release = new Semaphore(0);
    fill(provider, "occupier", 1);
    listen(connection, "occupier", (session, message) -> release.acquire());
    await().until(release::hasQueuedThreads);
    return release;
  }

  private void assertHeldUntil(Provider provider, Semaphore handled, Runnable end)
      throws Exception {
    inBackground(
            () -> {
              fill(provider, "high", 1);
              return null;
            })
        .get();
    awaitWaiting(1);
    assertThat(handled.availablePermits()).isZero();
    end.run();
    handled.acquire();
  }

  /**
   * Forwards each message twice, first in a transaction that is rolled back: by a listener, and
   * then under XA.
   */
  private List<String> rollBack(Provider provider, String name) throws Exception {
    List<String> story = new CopyOnWriteArrayList<>();
    fill(provider, name, 1);
    Session session = connect(provider.factory()).createSession(true, Session.SESSION_TRANSACTED);
    MessageProducer producer = session.createProducer(queue(session, name + ".out"));
    session
        .createConsumer(queue(session, name))
        .setMessageListener(
            message -> {
              try {
                boolean again = message.getJMSRedelivered();
                story.add(numberOf(message) + (again ? " again" : " first"));
                producer.send(
                    session.createTextMessage(
                        (again ? "forwarded " : "undone ") + numberOf(message)),
                    NON_PERSISTENT,
                    4,
                    0);
                if (again) {
                  session.commit();
                } else {
                  session.rollback();
                }
              } catch (JMSException e) {
                story.add(e.toString());
              }
            });
    Session plain = session(provider);
    try (MessageConsumer out = plain.createConsumer(queue(plain, name + ".out"))) {
      story.add(next(out).getBody(String.class));
      if (provider != Provider.QPID) {
        story.add("nothing else: " + out.receive(50));
        rollBackUnderXa(provider, name, story);
        story.add(next(out).getBody(String.class));
      }
      story.add("left: " + out.receive(100));
    }
    return story;
  }

  private void rollBackUnderXa(Provider provider, String name, List<String> story)
      throws Exception {
    fill(provider, name + ".xa", 1);
    XAConnection connection = closing(provider.xaFactory().createXAConnection());
    connection.start();
    XASession session = connection.createXASession();
    XAResource resource = session.getXAResource();
    MessageConsumer consumer = session.createConsumer(queue(session, name + ".xa"));
    MessageProducer producer = session.createProducer(queue(session, name + ".out"));
    for (String outcome : List.of("rolled back", "committed")) {
      XATransactionId xid = new XATransactionId();
      xid.setFormatId(1);
      xid.setGlobalTransactionId((prefix + name + outcome).getBytes(UTF_8));
      xid.setBranchQualifier(new byte[] {1});
      resource.start(xid, XAResource.TMNOFLAGS);
      Message message = next(consumer);
      story.add(
          "XA delivery "
              + message.getIntProperty("JMSXDeliveryCount")
              + ", redelivered "
              + message.getJMSRedelivered());
      producer.send(session.createTextMessage("XA " + outcome), NON_PERSISTENT, 4, 0);
      resource.end(xid, XAResource.TMSUCCESS);
      if (outcome.equals("committed")) {
        resource.prepare(xid);
        resource.commit(xid, false);
      } else {
        resource.rollback(xid);
      }
    }
    consumer.close();
  }
}
