package sluice.it;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.send;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.it.support.Backlogs;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Threads;

class ReloadIT extends BrokerTest {
  private static final String HOLD =
      "policies: [{when: {destination: held.>}, limit: {rate: 1/h, per: destination}}]";

  /** Three messages, of which the policy in force must hold two. */
  private Inbox holdTwo(Broker broker) throws JMSException {
    String topic = unique("topic://held");
    Session consumer = clients.session(broker.url(), null);
    Inbox inbox = Inbox.of(consumer, topic);
    Inbox marker = Inbox.of(consumer, "topic://marker");
    Session producer = clients.session(broker.url(), null);
    send(producer, topic, 3);
    send(producer, "topic://marker", 1);
    marker.awaitAtLeast(1);
    assertThat(inbox.awaitAtLeast(1)).containsExactly(0);
    return inbox;
  }

  @Test
  @Tag(Matrix.SLOW)
  void anAtomicRenameTakesEffect() throws Exception {
    Broker broker = start(Matrix.broker().withPolicy(HOLD));
    Inbox inbox = holdTwo(broker);
    Files.move(
        Files.writeString(broker.policyFile().resolveSibling("next"), "mode: off"),
        broker.policyFile(),
        StandardCopyOption.ATOMIC_MOVE);

    inbox.awaitAll(3);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aConfigMapsSymlinkSwapTakesEffect(@TempDir Path mount) throws Exception {
    Files.writeString(Files.createDirectory(mount.resolve("..v1")).resolve("qos.yaml"), HOLD);
    Files.writeString(
        Files.createDirectory(mount.resolve("..v2")).resolve("qos.yaml"), "mode: off");
    Files.createSymbolicLink(mount.resolve("..data"), Path.of("..v1"));
    Path file = Files.createSymbolicLink(mount.resolve("qos.yaml"), Path.of("..data/qos.yaml"));
    Inbox inbox = holdTwo(start(Matrix.broker().withAgent(file.toString())));
    Files.move(
        Files.createSymbolicLink(mount.resolve("..data_tmp"), Path.of("..v2")),
        mount.resolve("..data"),
        StandardCopyOption.ATOMIC_MOVE);

    inbox.awaitAll(3);
  }

  @Test
  void anEmptiedDeletedOrBrokenFileKeepsTheLastGoodPolicy() throws Exception {
    Broker broker = start(Matrix.broker().withPolicy(HOLD));
    Files.writeString(broker.policyFile(), "");
    assertThat(broker.jvm().awaitLine("the file is empty", 0))
        .contains("keeping the last good policy");
    Files.delete(broker.policyFile());
    broker.jvm().awaitLine("no such file", 0);
    Files.writeString(broker.policyFile(), "mode: off\ncapacity: {dispatch: 930}");
    broker.jvm().awaitLine("qos.yaml:2: dispatch '930'", 0);
    Inbox inbox = holdTwo(broker);
    broker.reload("policies: []");

    inbox.awaitAll(3);
    assertThat(broker.sluiceLines()).hasSize(5);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aFileBrokenAtStartUpLeavesTheBrokerUnmanagedUntilItIsMended() throws Exception {
    Broker broker = start(Matrix.broker().withPolicy(HOLD + "\npolices: []"));
    assertThat(broker.sluiceLines())
        .singleElement()
        .asString()
        .contains(" found; ", "qos.yaml:2", "running unmanaged");
    Session consumer = clients.session(broker.url(), null);
    Inbox early = Inbox.of(consumer, "topic://held.early");
    Inbox marker = Inbox.of(consumer, "topic://marker");
    Session producer = clients.session(broker.url(), null);
    send(producer, "topic://held.early", 3);
    early.awaitAll(3);
    broker.reload(HOLD);

    send(producer, "topic://held.early", 3);
    send(producer, "topic://marker", 1);
    marker.awaitAll(1);
    assertThat(early.awaitAtLeast(4)).containsExactly(0, 1, 2, 0);
  }

  @Test
  @Tag(Matrix.SLOW)
  void reloadsUnderLoadLoseRepeatAndReorderNothing() throws Exception {
    List<String> policies =
        List.of(
            "policies: [{limit: {rate: 100/s}}]",
            "capacity: {dispatch: 300 KB/s}\nscheduling: {strategy: strict}\npolicies: [{when: {queue: q}, importance: high}]",
            "policies: [{limit: {rate: 1/h}}]",
            "links: {l: {dispatch: 200 KB/s}}\npolicies: [{when: {selector: n > 1}, importance: low, limit: {rate: 500/s, per: {property: n}}}]",
            "mode: off");
    Broker broker = start(Matrix.broker().with("persistent", true).withPolicy(policies.get(0)));
    Session durable = clients.session(broker.url(), "durable");
    List<Inbox> inboxes =
        List.of(
            Inbox.of(clients.session(broker.url(), null), "queue://q"),
            Inbox.of(clients.session(broker.url(), null), "topic://t"),
            Inbox.of(durable.createDurableSubscriber(durable.createTopic("t"), "d")));
    AtomicInteger allowed = new AtomicInteger();
    int count = 900;
    Session producer = clients.session(broker.url(), null);
    Threads.start(
        "producer",
        () ->
            send(
                producer,
                "queue://q,topic://t",
                count,
                500,
                DeliveryMode.PERSISTENT,
                (message, number) -> {
                  message.setIntProperty("n", number % 4);
                  while (number >= allowed.get()) {
                    LockSupport.parkNanos(1_000_000);
                  }
                  LockSupport.parkNanos(2_000_000); // Keeps the load going across the reload.
                }));

    for (int edit = 1; edit <= 9; edit++) {
      allowed.set(edit * 100);
      broker.reload(policies.get(edit % policies.size()));
    }
    // One of the policies makes half of the messages less important.
    for (Inbox inbox : inboxes) {
      assertThat(
              inbox.awaitAtLeast(count).stream()
                  .sorted(Comparator.comparing(number -> number % 4 > 1))
                  .toList())
          .isEqualTo(Backlogs.chosenFirst(count, number -> number % 4 <= 1));
    }
  }
}
