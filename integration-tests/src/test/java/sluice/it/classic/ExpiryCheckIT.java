package sluice.it.classic;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/**
 * The broker's check for expired messages pages in and dispatches beside the queue's own thread.
 */
@Tag(Matrix.CLASSIC)
@Tag(Matrix.SLOW)
class ExpiryCheckIT extends BrokerTest {
  private static final int COUNT = 20_000;

  @Test
  void aSortedQueueKeepsItsOrderWhileItIsCheckedEveryMillisecond() throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .with("persistent", true)
                .with("families", true)
                .withPolicy(
                    "policies: [{when: {selector: urgent}, importance: high, window: off}]"));
    Session session = clients.session(broker.url(), null);
    send(session, "queue://often-checked.jobs", COUNT, 20, NON_PERSISTENT);

    MessageConsumer consumer = session.createConsumer(session.createQueue("often-checked.jobs"));

    assertThat(receive(consumer, COUNT)).isSorted().doesNotHaveDuplicates();
  }
}
