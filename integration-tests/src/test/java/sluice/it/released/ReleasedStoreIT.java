package sluice.it.released;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import org.junit.jupiter.api.Test;
import sluice.it.released.Released.Backlog;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/** A store with sorted backlogs that release 0.1.0 left behind opens whole. */
class ReleasedStoreIT extends BrokerTest {
  private static final int LAST = 999;

  @Test
  void everyWaitingMessageArrivesOnceAndTheImportantOnesFirst() throws Exception {
    Broker broker = Released.broker().withPolicy(Released.POLICY);
    Released.unpackStore(Released.dataOf(broker));
    start(broker);
    // Nothing may come between the stored messages and this later, ordinary one.
    Session sending = clients.session(broker.nativeUrl(), null);
    for (String name : Released.backlogs().stream().map(Backlog::destination).distinct().toList()) {
      var last = sending.createBytesMessage();
      last.writeBytes(Traffic.body(LAST, 10));
      sending.createProducer(Clients.destination(sending, name)).send(last);
    }

    for (Backlog backlog : Released.backlogs()) {
      String clientId = backlog.subscriber().isEmpty() ? null : backlog.subscriber();
      MessageConsumer consumer = backlog.open(clients.session(broker.nativeUrl(), clientId));
      List<Integer> waiting = Released.SORTED.subList(backlog.taken(), Released.SORTED.size());

      List<Integer> received = Traffic.receive(consumer, waiting.size());

      assertThat(received).as("%s", backlog).containsExactlyInAnyOrderElementsOf(waiting);
      // Sluice leaves a KahaDB topic with several durable subscribers in order of arrival.
      if (Matrix.kind().isArtemis() || !backlog.destination().equals("topic://shared")) {
        assertThat(received).as("%s", backlog).isEqualTo(waiting);
      }
      assertThat(Traffic.receive(consumer, 1)).as("%s", backlog).containsExactly(LAST);
    }
  }
}
