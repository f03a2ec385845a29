package sluice.it.cluster;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/** A backup that takes over keeps the policy, the order and the waiting messages. */
@Tag(Matrix.SLOW)
class FailoverIT extends ClusterTest {
  private static final String POLICY =
      """
      policies:
        - {when: {operation: publish, user: vip}, importance: high}
        - {when: {queue: jobs}, fair: {by: tenant}}
        - {when: {queue: limited}, limit: {rate: 1/h}}
      """;
  private static final int BACKLOG = 1500;

  @Test
  void withASharedStore() throws Exception {
    Broker primary = broker().with("ha", "shared-primary");
    Broker backup =
        broker()
            .with("ha", "shared-backup")
            .with("data", primary.policyFile().resolveSibling("data"));
    primary.start();
    awaitActive(primary);
    backup.launch().awaitLine(" loaded (", 0);

    failOver(primary, backup);
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void withReplication() throws Exception {
    Broker primary = broker().with("ha", "replicated");
    Broker backup = broker().with("ha", "replica");
    primary.with("self", primary.url()).with("peers", "backup=" + backup.url()).start();
    backup.with("self", backup.url()).with("peers", "primary=" + primary.url()).start();
    await().atMost(60, SECONDS).until(() -> backup.command("replicated") == 1);

    failOver(primary, backup);
  }

  /** With so little memory, most of the backlog is only on disk. */
  private Broker broker() throws Exception {
    Broker broker =
        own(Matrix.broker().with("persistent", true).with("memory", 2_000_000).withPolicy(POLICY));
    return Matrix.kind().isArtemis() ? broker.with("extension", "ArtemisLinks") : broker;
  }

  private void failOver(Broker primary, Broker backup) throws Exception {
    send(clients.session(primary.nativeUrl(), null), "queue://limited", 5, 100, PERSISTENT);
    for (String tenant : List.of("large", "small", "vip")) {
      send(
          clients.session(primary.nativeUrl(), tenant),
          "queue://jobs",
          tenant.equals("large") ? BACKLOG : 5,
          2000,
          PERSISTENT,
          (job, number) -> job.setStringProperty("tenant", tenant));
    }
    clients.close();
    primary.jvm().close();
    backup.jvm().awaitLine("host: ready", 0);
    awaitActive(backup);

    Inbox limited = Inbox.of(clients.session(backup.nativeUrl(), null), "queue://limited");
    MessageConsumer worker = clients.consumer(backup.nativeUrl(), null, "queue://jobs");
    List<String> tenants = new ArrayList<>();
    List<Integer> large = new ArrayList<>();
    while (tenants.size() < BACKLOG + 10) {
      Message job = next(worker);
      tenants.add(job.getStringProperty("tenant"));
      if (job.getStringProperty("tenant").equals("large")) {
        large.add(numberOf(job));
      }
    }
    assertThat(tenants.subList(0, 5)).containsOnly("vip");
    assertThat(tenants.lastIndexOf("small")).isLessThan(20);
    assertThat(large).isEqualTo(numbers(BACKLOG));
    limited.awaitAll(1);
    await().atMost(30, SECONDS).until(() -> backup.count("jobs") == 0);
  }

  private static void awaitActive(Broker broker) {
    await()
        .atMost(90, SECONDS)
        .until(() -> !Matrix.kind().isArtemis() || broker.command("active") == 1);
  }
}
