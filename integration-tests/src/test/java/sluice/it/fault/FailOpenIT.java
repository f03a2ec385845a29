package sluice.it.fault;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Clients;
import sluice.testbed.Jvm;
import sluice.testbed.fault.Trap;

class FailOpenIT {
  @Test
  @Timeout(300)
  void exceptionsInHooksAndASchedulerThatHangsLetEveryMessagePass() throws Exception {
    try (Rig rig = new Rig()) {
      rig.broker.forShortLife();
      rig.start();
      AgentFaults faults = new AgentFaults(rig);

      faults.exceptionsInHooks(20, 500);
      assertThat(faults.sprung()).hasSizeGreaterThan(10);
      faults.scheduler("hangs");
      rig.drain();

      Jvm status = Jvm.command("status", rig.broker.jvm().pid());
      assertThat(String.join("\n", status.output())).contains("scheduler was restarted");
    }
  }

  @Test
  @Timeout(value = 200, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  @Tag(Matrix.SLOW)
  void aSchedulerThatFailsOpensTheGatesAndThenEnforcesAgain() throws Exception {
    try (Rig rig = new Rig();
        Clients clients = new Clients()) {
      Files.writeString(
          rig.broker.policyFile(),
          """
          policies:
            - {when: {queue: held.*}, limit: {rate: 1/h, per: destination}}
            - {when: {queue: paced.*}, limit: {rate: 50/s, burst: 1}}
          """);
      Jvm broker = rig.broker.forShortLife().start().jvm();
      for (String how : List.of("throws", "dies", "throws")) {
        int seen = broker.output().size();
        Inbox held = sendAndListen(clients, rig, "held." + seen, 10);
        held.awaitAtLeast(1);
        Inbox paced = sendAndListen(clients, rig, "paced.before" + seen, 10);
        paced.awaitAll(10);
        assertThat(held.size()).isEqualTo(1);

        rig.broker.set(Trap.SCHEDULER, how);
        sendAndListen(clients, rig, "paced.during" + seen, 10).awaitAll(10);

        held.awaitAll(10);
        broker.awaitLine("the scheduler has restarted", seen);
      }

      assertThat(rig.broker.sluiceLines())
          .filteredOn(line -> line.contains("fault in the scheduler"))
          .map(line -> line.replaceAll(".*restarts in (\\d+) s.*", "$1"))
          .containsExactly("1", "2", "4");
      Jvm status = Jvm.command("status", broker.pid());
      assertThat(String.join("\n", status.output()))
          .contains(": working", "restarted after 3 faults");
    }
  }

  @Test
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aMessageWhoseAcknowledgementIsMissedKeepsNoPlaceInFlight() throws Exception {
    try (Rig rig = new Rig();
        Clients clients = new Clients()) {
      Files.writeString(rig.broker.policyFile(), "policies: [{limit: {in-flight: 1}}]");
      rig.broker.forShortLife().start();
      try (Connection first = clients.connect(rig.broker.url(), "first")) {
        Session session = first.createSession(Session.CLIENT_ACKNOWLEDGE);
        Traffic.send(session, "queue://jobs", 20);
        Message job = Traffic.next(session.createConsumer(session.createQueue("jobs")));
        rig.broker.set(Trap.HOOKS, Integer.MAX_VALUE); // Each hook then fails once.
        job.acknowledge();
        rig.broker.jvm().awaitLine("fault in settling", 0);
      }
      rig.broker.set(Trap.HOOKS, 0);

      Inbox second = Inbox.of(clients.session(rig.broker.url(), null), "queue://jobs");

      second.awaitAtLeast(19);
    }
  }

  private static Inbox sendAndListen(Clients clients, Rig rig, String queue, int count)
      throws Exception {
    Session session = clients.session(rig.broker.nativeUrl(), null);
    Traffic.send(session, "queue://" + queue, count);
    return Inbox.of(session, "queue://" + queue);
  }

  /** Each place throws once, the last of them when a pull times out on a held message. */
  @Test
  @Tag(Matrix.CLASSIC)
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aPullIsAnsweredAfterAFault() throws Exception {
    try (Rig rig = new Rig();
        Clients clients = new Clients()) {
      Files.writeString(
          rig.broker.policyFile(),
          "policies: [{limit: {rate: 1/h}}, {when: {selector: urgent}, importance: high}]");
      rig.broker.forShortLife().start();
      Session session = clients.session(rig.broker.url() + "?jms.prefetchPolicy.all=0", "pulls");
      MessageConsumer consumer = session.createDurableSubscriber(session.createTopic("news"), "d");
      Traffic.send(session, "topic://news", 50, 100, DeliveryMode.PERSISTENT);
      rig.broker.set(Trap.HOOKS, Integer.MAX_VALUE);

      int passed = 0;
      while (consumer.receive(200) != null) {
        passed++;
      }

      assertThat(passed).isLessThan(50);
      rig.broker.jvm().awaitLine("PullHooks.couldBeStuck", 0);
    }
  }
}
