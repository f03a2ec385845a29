package sluice.it.application;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.body;
import static sluice.it.support.Traffic.next;

import jakarta.jms.BytesMessage;
import jakarta.jms.CompletionListener;
import jakarta.jms.Connection;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.QueueSender;
import jakarta.jms.QueueSession;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import jakarta.jms.TopicPublisher;
import jakarta.jms.TopicSession;
import java.io.Serializable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import sluice.it.application.support.Application;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Provider;
import sluice.it.support.Inbox;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;
import sluice.testbed.host.Dial;

/** The send gate. A rate of one an hour makes a burst a count of what may go. */
class SendsIT extends ApplicationTest {
  private static final String ONE_AN_HOUR =
      "policies: [{name: slow, when: {operation: publish, queue: $.>}, limit: {rate: 1/h, per: destination}}]";

  private static String allowing(int sends) {
    return "policies: [{name: counted, when: {destination: $.>}, importance: high, set-jms-priority: true, limit: {rate: 1/h, burst: "
        + sends
        + ", max-wait: 0 s}}]";
  }

  @ParameterizedTest
  @EnumSource
  void everyFormIsChargedOnceAndGetsItsPriority(Provider provider) throws Exception {
    Session session = session(provider);
    Queue queue = queue(session, "q");
    Topic topic = session.createTopic(prefix + ".t");
    MessageProducer bound = session.createProducer(queue);
    MessageProducer free = session.createProducer(null);
    QueueSender sender = ((QueueSession) session).createSender(null);
    TopicPublisher publisher = ((TopicSession) session).createPublisher(topic);
    TopicPublisher freePublisher = ((TopicSession) session).createPublisher(null);
    JMSProducer simple = closing(provider.factory().createContext()).createProducer();
    MessageConsumer fromQueue = session(provider).createConsumer(queue);
    MessageConsumer fromTopic = session(provider).createConsumer(topic);
    Semaphore completed = new Semaphore(0);
    CompletionListener done =
        new CompletionListener() {
          @Override
          public void onCompletion(Message message) {
            completed.release();
          }

          @Override
          public void onException(Message message, Exception failure) {}
        };
    Callable<Message> m = session::createMessage;
    List<Executable> forms =
        new ArrayList<>(
            List.of(
                () -> publisher.publish(m.call()),
                () -> publisher.publish(m.call(), PERSISTENT, 1, 0),
                () -> freePublisher.publish(topic, m.call()),
                () -> freePublisher.publish(topic, m.call(), PERSISTENT, 1, 0),
                () -> bound.send(m.call()),
                () -> bound.send(m.call(), PERSISTENT, 1, 0),
                () -> free.send(queue, m.call()),
                () -> free.send(queue, m.call(), PERSISTENT, 1, 0),
                () -> sender.send(queue, m.call()),
                () -> sender.send(queue, m.call(), PERSISTENT, 1, 0),
                () -> simple.send(queue, m.call()),
                () -> simple.send(queue, "text"),
                () -> simple.send(queue, Map.<String, Object>of("a", 1)),
                () -> simple.send(queue, new byte[3]),
                () -> simple.send(queue, (Serializable) 5)));
    // Classic's client does not have these.
    List<Executable> notifying =
        provider == Provider.CLASSIC
            ? List.of()
            : List.of(
                () -> bound.send(m.call(), done),
                () -> bound.send(m.call(), PERSISTENT, 1, 0, done),
                () -> free.send(queue, m.call(), done),
                () -> free.send(queue, m.call(), PERSISTENT, 1, 0, done));
    forms.addAll(notifying);
    policy(allowing(forms.size()));

    org.junit.jupiter.api.Assertions.assertAll(forms);

    for (Executable form : forms) {
      assertThatThrownBy(form::execute)
          .isInstanceOfAny(JMSException.class, JMSRuntimeException.class)
          .hasMessageContaining("policy 'counted'");
    }
    for (int i = 0; i < forms.size(); i++) {
      assertThat(next(i < 4 ? fromTopic : fromQueue).getJMSPriority()).isEqualTo(7);
    }
    completed.acquire(notifying.size());
    assertThat(bound.getPriority()).isEqualTo(Message.DEFAULT_PRIORITY);
    assertThat(fromQueue.receiveNoWait()).isNull();
  }

  @ParameterizedTest
  @EnumSource
  void wrappersCountAMessageOnce(Provider provider) throws Exception {
    policy(allowing(6));
    JmsPoolConnectionFactory pooled = new JmsPoolConnectionFactory();
    pooled.setConnectionFactory(provider.factory());
    closing((AutoCloseable) pooled::stop);
    CachingConnectionFactory caching = new CachingConnectionFactory(pooled);
    closing((AutoCloseable) caching::destroy);

    for (int i = 0; i < 2; i++) {
      new JmsTemplate(pooled).convertAndSend(prefix + ".q", "pooled");
      new JmsTemplate(caching).convertAndSend(prefix + ".q", "both");
      try (JMSContext context = pooled.createContext()) {
        context.createProducer().send(context.createQueue(prefix + ".q"), "context");
      }
    }

    assertThatThrownBy(() -> new JmsTemplate(caching).convertAndSend(prefix + ".q", ""))
        .rootCause()
        .hasMessageContaining("policy 'counted'");
  }

  @ParameterizedTest
  @EnumSource
  void theSizeOfEveryKindOfBodyIsSeen(Provider provider) throws Exception {
    policy(
        "policies: [{when: {larger-than: 4 KB}, importance: 8, set-jms-priority: true}, {when: {larger-than: 6 KB}, importance: 9, precedence: 1}]");
    Session session = session(provider);
    MessageProducer producer = session.createProducer(queue(session, "q"));
    MessageConsumer consumer = session.createConsumer(queue(session, "q"));
    for (int size : List.of(3500, 5000, 6500)) {
      byte[] data = body(1, size);
      BytesMessage bytes = session.createBytesMessage();
      bytes.writeBytes(data);
      MapMessage map = session.createMapMessage();
      map.setBytes("data", data);
      StreamMessage stream = session.createStreamMessage();
      stream.writeBytes(data);
      for (Message message :
          List.of(
              bytes,
              map,
              stream,
              session.createObjectMessage(data),
              session.createTextMessage("\u00e9".repeat(size / 2)))) {
        producer.send(message);
        Message received = next(consumer);
        int expected = size < 4000 ? 4 : size < 6000 ? 8 : 9;
        assertThat(received.getJMSPriority())
            .as("%s of %d", message.getClass(), size)
            .isEqualTo(expected);
        producer.send(received);
        assertThat(next(consumer).getJMSPriority())
            .as("a forwarded %s of %d", message.getClass(), size)
            .isEqualTo(expected);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void lookingAtAMessageLeavesItAsItWas(Provider provider) throws Exception {
    policy("mode: off");
    List<String> stock = reuseMessages(provider);

    for (String async : List.of("false", "true")) {
      policy(
          "{capacity: {send: 1 GB/s}, policies: [{when: {operation: [publish, subscribe], selector: \"a = 1 OR JMSType = 'x'\", larger-than: 1 B}, limit: {bandwidth: 1 GB/s}}, {async: "
              + async
              + "}]}");
      assertThat(reuseMessages(provider)).as("async: " + async).isEqualTo(stock);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aPolicyCanNameTheUserAndTheClientId(Provider provider) throws Exception {
    policy(
        "policies: [{when: {user: ann, client-id: $-app, selector: \"kind = 'x' AND JMSDeliveryMode = 'PERSISTENT'\"}, importance: 8, set-jms-priority: true}]");
    for (String user : List.of("ann", "bob")) {
      try (JMSContext context = provider.factory().createContext(user, "secret")) {
        context.setClientID(prefix + "-app");
        Queue queue = context.createQueue(prefix + ".q");
        context.createProducer().setProperty("kind", "x").send(queue, "text");
        assertThat(context.createConsumer(queue).receive().getJMSPriority())
            .isEqualTo(user.equals("ann") ? 8 : 4);
      }
    }
  }

  @Test
  void aWaitingSendGoesWhenItsLimitsConditionEnds() throws Exception {
    Dial.turn(1);
    policy(
        """
        conditions: {busy: {metric: jmx, bean: "testbed:type=Dial", attribute: Value, above: 0}}
        policies: [{when: {operation: publish, queue: $.q, condition: busy}, limit: {rate: 1/h}}]
        """);
    await()
        .until(
            () ->
                Application.sluiceLines().stream().anyMatch(line -> line.contains("'busy' holds")));
    Inbox inbox = Inbox.of(session(Provider.CLASSIC), "queue://" + prefix + ".q");
    FutureTask<?> sender =
        inBackground(
            () -> {
              fill(Provider.CLASSIC, "q", 10);
              return null;
            });
    awaitWaiting(1);
    inbox.awaitAll(1);

    Dial.turn(0);
    sender.get();
    inbox.awaitAll(10);
  }

  @Test
  void aProviderThatIsOnlyAProxyIsGatedToo() throws Exception {
    policy("policies: [{when: {queue: $.a}, importance: 8, set-jms-priority: true}]");
    List<Object> priorities = new ArrayList<>();
    MessageProducer producer =
        proxy(
            MessageProducer.class,
            (self, method, arguments) ->
                switch (method.getName()) {
                  case "send" -> priorities.add(arguments[3]);
                  case "getDestination" -> null;
                  default -> throw new UnsupportedOperationException(method.getName());
                });
    Queue queue = () -> prefix + ".a";
    Message opaque =
        proxy(
            Message.class,
            (self, method, arguments) -> {
              throw new UnsupportedOperationException(method.getName());
            });

    producer.send(queue, opaque, PERSISTENT, 1, 0);

    assertThat(priorities).containsExactly(8);
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  @Test
  void theMoreImportantSendGoesFirstWhenCapacityFrees() throws Exception {
    String policies = "policies: [{when: {selector: urgent}, importance: high}]";
    policy("{capacity: {send: 1 B/s}, scheduling: {strategy: strict}, " + policies + "}");
    Connection connection = connect(Provider.CLASSIC.factory());
    Traffic.send(session(connection), "queue://" + prefix + ".q", 1, 10_000, PERSISTENT);
    FutureTask<Object> bulk = inBackground(() -> sendOne(session(connection), "q"));
    assertThat(awaitWaiting(1).get(0).getName()).endsWith("[sluice: waiting for capacity.send]");

    Traffic.send(
        session(connection),
        "queue://" + prefix + ".q",
        1,
        100,
        PERSISTENT,
        (message, number) -> message.setBooleanProperty("urgent", true));

    assertThat(bulk).isNotDone();
    policy("{" + policies + "}");
    bulk.get();
    assertThat(waiting()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aWaitingSendEndsWithAnInterruptOrAClose(Provider provider) throws Exception {
    policy(ONE_AN_HOUR);
    Connection connection = connect(provider.factory());
    sendOne(session(connection), "q");
    FutureTask<Boolean> interrupted =
        inBackground(
            () -> {
              assertThatThrownBy(() -> sendOne(session(connection), "q"))
                  .isInstanceOf(JMSException.class)
                  .hasMessageContaining("interrupted");
              return Thread.interrupted();
            });
    awaitWaiting(1).get(0).interrupt();
    assertThat(interrupted.get()).as("the thread's flag").isTrue();

    Session session = session(connection);
    FutureTask<Object> inSession = inBackground(() -> sendOne(session, "q"));
    FutureTask<Object> inOther = inBackground(() -> sendOne(session(connection), "q"));
    awaitWaiting(2);
    session.close();
    assertThatThrownBy(inSession::get).hasCauseInstanceOf(jakarta.jms.IllegalStateException.class);
    awaitWaiting(1);
    connection.close();
    assertThatThrownBy(inOther::get)
        .hasCauseInstanceOf(jakarta.jms.IllegalStateException.class)
        .hasMessageContaining("'slow'");

    Session check = session(provider);
    MessageConsumer consumer = check.createConsumer(queue(check, "q"));
    next(consumer);
    assertThat(consumer.receive(100)).isNull();
  }

  @Test
  void aWaitingSendEndsWhenItsConnectionFails() throws Exception {
    policy(ONE_AN_HOUR);
    try (Broker doomed = new Broker(BrokerKind.CLASSIC_6, Jvm.ownHome()).start()) {
      Session session = session(connect(new ActiveMQConnectionFactory(doomed.url())));
      sendOne(session, "q");
      FutureTask<Object> send = inBackground(() -> sendOne(session, "q"));
      awaitWaiting(1);

      doomed.jvm().close();

      assertThatThrownBy(send::get).hasCauseInstanceOf(jakarta.jms.IllegalStateException.class);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aClosingConnectionLetsItsListenersSendFinish(Provider provider) throws Exception {
    fill(provider, "in", 1);
    policy(ONE_AN_HOUR);
    Connection connection = connect(provider.factory());
    sendOne(session(connection), "out");
    CompletableFuture<Object> outcome = new CompletableFuture<>();
    listen(
        connection,
        "in",
        (session, message) -> {
          try {
            outcome.complete(sendOne(session, "out"));
          } catch (JMSException e) {
            outcome.complete(e);
          }
        });
    awaitWaiting(1);

    connection.stop();

    assertThat(outcome.get()).isEqualTo("sent");
  }

  @Test
  void twoHundredThreadsOverTheirLimitFailAfterMaxWaitAndTheDumpNamesThePolicy() throws Exception {
    policy("policies: [{name: events, when: {queue: $.q}, limit: {rate: 10/s, max-wait: 2 s}}]");
    Connection connection = connect(Provider.CLASSIC.factory());
    List<FutureTask<Object>> sends = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      Session session = session(connection);
      sends.add(
          inBackground(
              () -> {
                long start = System.nanoTime();
                try {
                  return sendOne(session, "q");
                } catch (JMSException refused) {
                  assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(SECONDS.toNanos(2));
                  assertThat(Thread.currentThread().getName()).doesNotContain("sluice");
                  return refused.getMessage();
                }
              }));
    }
    await()
        .until(
            () ->
                waiting().stream()
                    .anyMatch(thread -> thread.getName().contains("policy 'events'")));

    List<Object> outcomes = new ArrayList<>();
    for (FutureTask<Object> send : sends) {
      outcomes.add(send.get());
    }
    assertThat(outcomes)
        .containsOnly(
            "sent",
            "Sluice: waited for the max-wait of 2 s in policy 'events'; the message was not sent");
    Session session = session(connection);
    assertThat(
            Collections.<Object>list(
                cast(session.createBrowser(queue(session, "q")).getEnumeration())))
        .hasSize(Collections.frequency(outcomes, "sent"));
  }

  @SuppressWarnings("unchecked")
  private static Enumeration<Object> cast(Enumeration<?> messages) {
    return (Enumeration<Object>) messages;
  }

  private Object sendOne(Session session, String queue) throws JMSException {
    session.createProducer(queue(session, queue)).send(session.createTextMessage("text"));
    return "sent";
  }

  /** Writes to, sends and reads messages again and again, and tells all that happened. */
  private List<String> reuseMessages(Provider provider) throws Exception {
    Session session = session(provider);
    MessageProducer producer = session.createProducer(queue(session, "q"));
    producer.setDeliveryMode(NON_PERSISTENT);
    BytesMessage bytes = session.createBytesMessage();
    StreamMessage stream = session.createStreamMessage();
    MapMessage map = session.createMapMessage();
    TextMessage text = session.createTextMessage();
    List<String> story = new ArrayList<>();
    try (MessageConsumer consumer = session.createConsumer(queue(session, "q"))) {
      for (int round = 1; round <= 3; round++) {
        int n = round;
        for (Executable write :
            List.<Executable>of(
                () -> bytes.writeInt(n),
                () -> stream.writeInt(n),
                () -> map.setInt("k" + n, n),
                () -> text.setText("v" + n))) {
          story.add(
              outcomeOf(
                  () -> {
                    write.execute();
                    return "written";
                  }));
        }
        for (Message message : List.of(bytes, stream, map, text)) {
          message.setIntProperty("a", 1);
          message.setStringProperty("round", "r" + n);
          producer.send(message);
          message.setStringProperty("round", "changed after the send");
        }
        for (int i = 0; i < 4; i++) {
          Message got = next(consumer);
          story.add(
              got.getStringProperty("round")
                  + (got instanceof StreamMessage values
                      ? values.readInt() + outcomeOf(values::readInt)
                      : got instanceof BytesMessage
                          ? Arrays.toString(got.getBody(byte[].class))
                          : got instanceof MapMessage
                              ? new TreeMap<>((Map<?, ?>) got.getBody(Map.class))
                              : got.getBody(String.class)));
        }
        story.add(outcomeOf(bytes::getBodyLength));
      }
    }
    return story;
  }

  private static String outcomeOf(org.junit.jupiter.api.function.ThrowingSupplier<Object> step) {
    try {
      return String.valueOf(step.get());
    } catch (Throwable refused) {
      return refused.getClass().getSimpleName();
    }
  }
}
