package sluice.agent.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.spi.dispatch.Settlement;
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
