package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Session;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/** Artemis discards no message and cuts off no consumer for a backlog that Sluice has caused. */
@Tag(Matrix.ARTEMIS)
class HeldBacklogIT extends BrokerTest {
  @Test
  void aRingAndAnAddressThatDropsLoseNothingToALimit() throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .with("extension", "ArtemisRoutes")
                .withPolicy("policies: [{when: {queue: tight.>}, limit: {rate: 1/min}}]"));

    for (String queue : new String[] {"queue://tight.ring", "queue://tight.drop"}) {
      Inbox inbox = Inbox.of(clients.session(broker.nativeUrl(), null), queue);
      Session producer = clients.session(broker.nativeUrl(), null);
      // Each batch fits, and all of them together do not.
      for (int sent = 10; sent <= 100; sent += 10) {
        send(producer, queue, 10, 1000, NON_PERSISTENT);
        assertThat(inbox.awaitAtLeast(sent)).hasSize(sent);
      }
    }
    assertThat(broker.sluiceLines()).filteredOn(line -> line.contains("not paced")).hasSize(2);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aConsumerIsNotSlowForWaitingBehindAnothersGroup() throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .with("abort-slow", true)
                .withPolicy("policies: [{when: {user: held}, limit: {rate: 2/s}}]"));
    Inbox held = Inbox.of(clients.session(broker.nativeUrl(), "held"), "queue://jobs");
    send(
        clients.session(broker.nativeUrl(), null),
        "queue://jobs",
        300,
        100,
        NON_PERSISTENT,
        (message, number) -> message.setStringProperty("JMSXGroupID", "one"));
    Inbox.of(clients.session(broker.nativeUrl(), "other"), "queue://jobs");

    held.awaitAtLeast(held.size() + 8); // Several of the broker's checks.

    assertThat(clients.failures()).isEmpty();
  }
}
