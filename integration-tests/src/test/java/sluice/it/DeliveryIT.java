package sluice.it;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.DeliveryMode;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.activemq.ActiveMQSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/** Paced messages arrive once, whole and in order, for every kind of consumer. */
class DeliveryIT extends BrokerTest {
  private static final int COUNT = 40;
  private static final int PER_SECOND = 400;

  enum Kind {
    QUEUE,
    TOPIC,
    DURABLE,
    WILDCARD_QUEUE,
    WILDCARD_TOPIC,
    WILDCARD_DURABLE,
    VIRTUAL_TOPIC
  }

  enum Style {
    AUTO(Session.AUTO_ACKNOWLEDGE, ""),
    CLIENT(Session.CLIENT_ACKNOWLEDGE, ""),
    DUPS_OK(Session.DUPS_OK_ACKNOWLEDGE, ""),
    TRANSACTED(Session.SESSION_TRANSACTED, ""),
    INDIVIDUAL(ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE, ""),
    OPTIMIZED(Session.AUTO_ACKNOWLEDGE, "?jms.optimizeAcknowledge=true"),
    PREFETCH_0(Session.AUTO_ACKNOWLEDGE, "?jms.prefetchPolicy.all=0"),
    PREFETCH_1(Session.AUTO_ACKNOWLEDGE, "?jms.prefetchPolicy.all=1"),
    SYNC_DISPATCH(Session.AUTO_ACKNOWLEDGE, "?jms.dispatchAsync=false");

    final int mode;
    final String options;

    Style(int mode, String options) {
      this.mode = mode;
      this.options = options;
    }
  }

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker()
                .with("persistent", true)
                .withPolicy(
                    """
                    capacity: {dispatch: 5 MB/s}
                    policies:
                      - {when: {destination: [paced.>, VirtualTopic.>]}, limit: {rate: %d/s, burst: 1, per: destination}}
                    """
                        .formatted(PER_SECOND)));
  }

  Stream<Arguments> everyConsumer() {
    return Stream.of(Kind.values())
        .flatMap(
            kind ->
                Stream.of(Style.values())
                    .flatMap(
                        style ->
                            Stream.of(true, false)
                                .map(persistent -> arguments(kind, style, persistent))));
  }

  @ParameterizedTest(name = "{0} {1} persistent={2}")
  @MethodSource("everyConsumer")
  void arrivesOnceAndInOrder(Kind kind, Style style, boolean persistent) throws Exception {
    String name = unique(kind == Kind.VIRTUAL_TOPIC ? "VirtualTopic" : "paced");
    Session session =
        clients
            .connect(broker.url() + style.options, name)
            .createSession(style == Style.TRANSACTED, style.mode);
    String wildcard = name + ".>";
    MessageConsumer consumer =
        switch (kind) {
          case QUEUE -> session.createConsumer(session.createQueue(name + ".x"));
          case TOPIC -> session.createConsumer(session.createTopic(name + ".x"));
          case DURABLE -> session.createDurableSubscriber(session.createTopic(name + ".x"), "d");
          case WILDCARD_QUEUE -> session.createConsumer(session.createQueue(wildcard));
          case WILDCARD_TOPIC -> session.createConsumer(session.createTopic(wildcard));
          case WILDCARD_DURABLE ->
              session.createDurableSubscriber(session.createTopic(wildcard), "d");
          case VIRTUAL_TOPIC ->
              session.createConsumer(session.createQueue("Consumer.A." + name + ".x"));
        };
    String target = (kind.name().endsWith("QUEUE") ? "queue://" : "topic://") + name + ".x";
    Session producer =
        clients.connect(broker.url(), null).createSession(true, Session.SESSION_TRANSACTED);
    send(
        producer,
        target,
        COUNT,
        100,
        persistent ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT);
    long start = System.nanoTime();
    producer.commit();

    List<Integer> received = new ArrayList<>();
    for (int i = 1; i <= COUNT; i++) {
      Message message = next(consumer);
      received.add(numberOf(message));
      if (style == Style.INDIVIDUAL || (style == Style.CLIENT && i % 10 == 0)) {
        message.acknowledge();
      } else if (style == Style.TRANSACTED && i % 10 == 0) {
        session.commit();
      }
    }

    assertThat(received).isEqualTo(numbers(COUNT));
    // A floor that the limit sets, which no slow machine can break.
    assertThat(System.nanoTime() - start).isGreaterThan(SECONDS.toNanos(COUNT - 3) / PER_SECOND);
    send(producer, target, 1);
    producer.commit();
    assertThat(receive(consumer, 1))
        .as("nothing is repeated before the next message")
        .containsExactly(0);
  }
}
