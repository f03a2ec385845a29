package sluice.agent.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.spi.dispatch.Settlement;
import sluice.spi.inspect.BrokerInspector;
import sluice.spi.message.MessageView;
import sluice.testkit.BrokerUnderTest;
import sluice.testkit.BrokerUnderTest.TestConsumer;
import sluice.testkit.MessageContent;

/** Adds what only a broker with topics can do to the contract. */
abstract class JmsContract extends AgentContract {
  private static JmsBroker broker;
  private static ClassLoader usualLoader;

  /**
   * Starts the broker, and makes its loader the context loader, in which Classic looks for its
   * transports.
   */
  static void start(Class<? extends JmsBroker> type) throws ReflectiveOperationException {
    start(type, AGENT.newHostLoader(type));
  }

  /** The same in a given loader. */
  static void start(Class<? extends JmsBroker> type, ClassLoader host)
      throws ReflectiveOperationException {
    usualLoader = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(host);
    broker =
        (JmsBroker) host.loadClass(type.getName()).getConstructor(Path.class).newInstance(folder);
  }

  @AfterAll
  static void stopBroker() throws Exception {
    try {
      broker.stop();
    } finally {
      Thread.currentThread().setContextClassLoader(usualLoader);
    }
  }

  @Override
  protected BrokerUnderTest broker() {
    return broker;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aMessageThatExpiresAtItsSubscriberHasExpired(boolean durable) throws Exception {
    enforce("policies: []");
    TestConsumer subscriber = broker.subscribeToTopic(queue, durable);
    try {
      assertExpiresAt(subscriber, message -> broker.publish(queue, message));
    } finally {
      subscriber.close();
    }
  }

  @Test
  void anInspectionShowsAQueuesConsumersAndMessagesAndChangesNothing() throws Exception {
    assumeFalse(broker.getClass().getSimpleName().contains("Qpid"), "its adapter has no inspector");
    enforce("policies: []");
    TestConsumer consumer = broker.subscribe(queue);
    try {
      for (String kind : List.of("a", "b", "c", "d")) {
        broker.send(queue, new MessageContent(kind).with("kind", kind));
      }
      receive(consumer);
      consumer.commit();

      eventually()
          .untilAsserted(
              () ->
                  assertThat(inspect())
                      .containsExactly(
                          "0 waiting, 1 done", "consumer: 3 open, 1 done", "oldest b", "newest d"));
      assertThat(Stream.generate(() -> textOrNull(consumer)).filter(Objects::nonNull).limit(3))
          .containsExactly("b", "c", "d");
    } finally {
      consumer.close();
    }
  }

  private static String textOrNull(TestConsumer consumer) {
    MessageContent message = assertDoesNotThrow(consumer::poll);
    return message == null ? null : message.text;
  }

  private List<String> inspect() {
    List<String> seen = new ArrayList<>();
    for (BrokerInspector inspector : AGENT.runtime.enforcer.watch.inspectors()) {
      inspector.inspect(
          each -> {
            if (each.address().name.equals(queue)) {
              seen.add(each.waiting() + " waiting, " + each.acknowledged() + " done");
              each.consumers().stream()
                  .filter(one -> one.remotePort > 0)
                  .forEach(
                      one ->
                          seen.add(
                              "consumer: "
                                  + one.unacknowledged
                                  + " open, "
                                  + one.acknowledged
                                  + " done"));
              each.sample(
                  1,
                  message -> seen.add("oldest " + kindOf(message)),
                  message -> seen.add("newest " + kindOf(message)));
            }
          });
    }
    return seen;
  }

  private static Object kindOf(MessageView message) {
    return message.propertyNames().contains("kind") ? message.field("kind") : null;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSubscriptionSettlesEachOfItsMessages(boolean durable) throws Exception {
    enforce("policies: []");
    TestConsumer subscriber = broker.subscribeToTopic(queue, durable);
    try {
      for (String text : List.of("a", "b", "c")) {
        broker.publish(queue, new MessageContent(text));
      }
      receive(subscriber);
      receive(subscriber);
      subscriber.commit();
      receive(subscriber);
    } finally {
      subscriber.close();
    }

    eventually()
        .untilAsserted(
            () ->
                assertThat(settlements())
                    .containsExactly(
                        Settlement.ACKNOWLEDGED, Settlement.ACKNOWLEDGED, Settlement.FAILED));
  }
}
