package sluice.it.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.next;

import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.nio.file.Files;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Clients;
import sluice.testbed.fault.Trap;

/** A fault in Sluice lets traffic pass, but not the content that a policy removes. */
class RemovalFaultIT {
  @Test
  @Tag(Matrix.SLOW)
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aFilterStillRunsWhenEveryGateOrTheSchedulerFails() throws Exception {
    try (Rig rig = new Rig();
        Clients clients = new Clients()) {
      Files.writeString(
          rig.broker.policyFile(),
          """
          shapers: {slim: {drop: secret}}
          policies:
            - {when: {queue: records}, shape: slim}
            - {when: {queue: paced}, limit: {rate: 50/s, burst: 1}}
          """);
      rig.broker.forShortLife().start();
      Session session = clients.session(rig.broker.nativeUrl(), null);
      MessageConsumer consumer = session.createConsumer(session.createQueue("records"));

      rig.broker.set(Trap.HOOKS, 1);
      assertFiltered(session, consumer);
      rig.broker.set(Trap.HOOKS, 0);

      Traffic.send(session, "queue://paced", 10);
      rig.broker.set(Trap.SCHEDULER, "throws");
      Inbox.of(clients.session(rig.broker.nativeUrl(), null), "queue://paced");
      rig.broker.jvm().awaitLine("fault in the scheduler", 0);
      assertFiltered(session, consumer);
    }
  }

  private static void assertFiltered(Session session, MessageConsumer consumer) throws Exception {
    for (int length : new int[] {1, 200_000}) {
      session
          .createProducer(session.createQueue("records"))
          .send(session.createTextMessage("{\"id\":7,\"secret\":\"" + "x".repeat(length) + "\"}"));
      assertThat(next(consumer).getBody(String.class)).isEqualTo("{\"id\":7}");
    }
  }
}
