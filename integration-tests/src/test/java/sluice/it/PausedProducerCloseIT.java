package sluice.it;

import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Protocol;
import sluice.it.support.Publishers;
import sluice.testbed.Broker;

/** A producer that closes while a publish limit leaves its connection unread loses nothing. */
@Tag(Matrix.ARTEMIS)
class PausedProducerCloseIT extends BrokerTest {
  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker()
                .withPolicy(
                    "policies: [{when: {operation: publish, topic: paced.>},"
                        + " limit: {rate: 1/s, per: destination}}]"));
  }

  @ParameterizedTest
  @EnumSource(names = {"OPENWIRE", "STOMP", "MQTT"})
  void allSendsArrive(Protocol protocol) throws Exception {
    sendAndClose(protocol, 600);
  }

  /** These clients wait in {@code close} until the broker has taken all. */
  @ParameterizedTest
  @EnumSource(names = {"CORE", "AMQP"})
  @Tag(Matrix.SLOW)
  void soDoThoseOfAClientThatWaits(Protocol protocol) throws Exception {
    sendAndClose(protocol, protocol == Protocol.CORE ? 40 : 10);
  }

  private void sendAndClose(Protocol protocol, int count) throws Exception {
    String topic = unique("paced");
    Inbox inbox = Inbox.of(clients.session(broker.nativeUrl(), null), "topic://" + topic);
    try (Publishers.Publisher publisher =
        Publishers.connect(protocol, broker.port("tcp"), null, topic)) {
      for (int number = 0; number < count; number++) {
        publisher.send(number);
        if (number < 2) {
          inbox.awaitAll(number + 1); // From the second on, the producer owes.
        }
      }
    }

    inbox.awaitAll(count);
  }
}
