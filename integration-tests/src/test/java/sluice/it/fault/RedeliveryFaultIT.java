package sluice.it.fault;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.nio.file.Files;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import sluice.it.support.Matrix;
import sluice.testbed.Clients;
import sluice.testbed.fault.Trap;

/** A fault in Sluice leaves no repeat without the mark of a redelivery. */
@Tag(Matrix.CLASSIC)
@Tag(Matrix.SLOW)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RedeliveryFaultIT {
  @Test
  void whatADurableSubscriberSawIsMarkedAlthoughAHookFailsAsItCloses() throws Exception {
    try (Rig rig = new Rig();
        Clients clients = new Clients()) {
      Files.writeString(rig.broker.policyFile(), "policies: [{limit: {rate: 1000/s}}]");
      rig.broker.forShortLife().start();
      Session session =
          clients.connect(rig.broker.url(), "reader").createSession(Session.CLIENT_ACKNOWLEDGE);
      Topic news = session.createTopic("news");
      session.createDurableSubscriber(news, "s").close();
      send(session, "topic://news", 3, 20, PERSISTENT);

      try (MessageConsumer first = session.createDurableSubscriber(news, "s")) {
        receive(first, 3);
        rig.broker.set(Trap.HOOKS, Integer.MAX_VALUE); // Each hook then fails once.
      }
      rig.broker.jvm().awaitLine("RedeliveryHooks.closing", 0);

      MessageConsumer second = session.createDurableSubscriber(news, "s");
      for (int number = 0; number < 3; number++) {
        assertThat(next(second).getJMSRedelivered()).as("the mark of %d", number).isTrue();
      }
    }
  }
}
