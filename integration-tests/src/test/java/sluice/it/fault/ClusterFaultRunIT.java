package sluice.it.fault;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Cluster;
import sluice.testbed.Threads;

/**
 * Six brokers in a mesh, with producers on three and a worker on each, are killed, cut off and
 * restarted with and without the agent.
 */
@Tag(Matrix.SLOW)
@Timeout(value = 20, unit = MINUTES)
class ClusterFaultRunIT {
  /** Runs the same faults without the agent, to tell a broker's failure from Sluice's. */
  private static final boolean STOCK = Boolean.getBoolean("sluice.faults.stock");

  /** The jar of another release, which every second broker gets in place of no agent. */
  private static final String OTHER_JAR = System.getProperty("sluice.faults.other");

  private static final int BROKERS = 6;
  private static final int PARTITION_SECONDS = 6;
  private static final String FOR_ANY_RELEASE =
      """
      links: {wan: {when: {bridge: %s}, dispatch: 2 MB/s}}
      policies:
        - {when: {operation: publish, user: vip}, importance: high}
        - {when: {queue: jobs}, fair: {by: tenant}}
      """
          .formatted(Cluster.BRIDGES);
  private static final String POLICY =
      FOR_ANY_RELEASE
          + """
            - {when: {queue: jobs}, limit: {rate: 600/s, scope: fleet}, max-delay: 1 h}
            - {when: {queue: jobs}, limit: {in-flight: 20, per: {property: tenant}, scope: fleet}}
          """;

  private final AtomicInteger numbers = new AtomicInteger();
  private final Set<Integer> sent = ConcurrentHashMap.newKeySet();
  private final Set<Integer> received = ConcurrentHashMap.newKeySet();
  private final Map<Integer, Integer> commits = new ConcurrentHashMap<>();
  private final List<Client> producers = new ArrayList<>();
  private final List<Client> workers = new ArrayList<>();
  private final List<String> output = new ArrayList<>();
  private Cluster cluster;

  @Test
  void nothingIsLost() throws Exception {
    assumeTrue(Matrix.isUsualPair(), "runs on the newest brokers, with the build's Java");
    List<Broker> brokers = new ArrayList<>();
    while (brokers.size() < BROKERS) {
      brokers.add(
          Matrix.broker()
              .withHeap("256m")
              .with("persistent", true)
              .with("one-hop", true)
              .with("marks-redeliveries", true));
    }
    try (Cluster mesh = Cluster.mesh(Matrix.kind(), brokers)) {
      cluster = STOCK ? mesh : mesh.withPolicy(mesh.fleet() + POLICY);
      cluster.start();
      startClients();
      bringFaults();
      producers.forEach(producer -> producer.pause(true));
      await().atMost(60, SECONDS).until(() -> producers.stream().noneMatch(Client::isConnected));
      awaitAllSent();
      for (Broker broker : brokers) {
        await().atMost(60, SECONDS).until(() -> broker.count("jobs") == 0);
        output.addAll(broker.jvm().output());
      }
    } finally {
      producers.forEach(Client::stop);
      workers.forEach(Client::stop);
    }

    System.out.printf("%,d sent, none lost, %d consumed twice%n", sent.size(), repeats());
    assertThat(received).as("the numbers of intact messages").doesNotContain(-1);
    assertThat(output).noneMatch(line -> line.contains(" fault in"));
    // A Classic bridge repeats what was crossing when it broke, also without Sluice.
    assertThat(repeats()).isLessThanOrEqualTo(Matrix.kind().isArtemis() ? 0 : sent.size() / 100);
  }

  private void bringFaults() throws Exception {
    survive("nothing", () -> {});
    for (int victim : List.of(4, 1, 0)) {
      survive("kill -9 of b" + victim, () -> restart(victim, true));
    }
    for (List<Integer> cutOff : List.of(List.of(5), List.of(0, 1, 2), List.of(0, 1, 2, 3, 4, 5))) {
      survive("no way to " + cutOff, () -> partition(cutOff));
    }
    for (boolean withAgent : List.of(false, true)) {
      for (int number = 0; number < BROKERS; number++) {
        int next = number;
        survive(
            "a restart of b" + next + (withAgent ? " with" : " without") + " the agent",
            () -> {
              chooseAgent(next, withAgent);
              restart(next, false);
            });
      }
    }
  }

  private void chooseAgent(int number, boolean withAgent) throws Exception {
    Broker broker = cluster.broker(number).withoutAgent();
    if (withAgent && !STOCK) {
      cluster.withPolicy(number, cluster.fleet() + POLICY);
    } else if (OTHER_JAR != null && number % 2 == 1) {
      Files.writeString(broker.policyFile(), cluster.fleet() + FOR_ANY_RELEASE);
      broker.withFlag(
          "-javaagent:" + OTHER_JAR + "=policy=" + broker.policyFile() + ",name=b" + number);
    }
  }

  private void restart(int number, boolean kills) throws Exception {
    Broker broker = cluster.broker(number);
    cluster.wayTo(number).stopListening();
    if (!kills) {
      broker.jvm().awaitExit(90);
    }
    broker.jvm().close();
    output.addAll(broker.jvm().output());
    broker.start();
    cluster.wayTo(number).listenAgain();
  }

  private void partition(List<Integer> cutOff) throws Exception {
    for (int number : cutOff) {
      cluster.wayTo(number).interrupt();
    }
    SECONDS.sleep(PARTITION_SECONDS); // Longer than a lease of the fleet.
    for (int number : cutOff) {
      cluster.wayTo(number).listenAgain();
    }
  }

  /** Brings the fault about. Then traffic must go on, and all that was sent must arrive. */
  private void survive(String fault, Threads.Work work) throws Exception {
    System.out.printf("%,7d sent, %d consumed twice: %s%n", sent.size(), repeats(), fault);
    work.run();
    restoreLinks();
    int before = sent.size();
    await().atMost(60, SECONDS).until(() -> sent.size() > before + 100);
    awaitAllSent();
  }

  /**
   * After a member's clean restart, a stock Artemis sometimes never opens its link to that member
   * again. What waits for the link stays in its store until it is restarted too.
   */
  private void restoreLinks() throws Exception {
    for (int number = 0; Matrix.kind().isArtemis() && number < BROKERS; number++) {
      Broker broker = cluster.broker(number);
      try {
        await().atMost(15, SECONDS).until(() -> broker.command("links") == BROKERS - 1);
      } catch (ConditionTimeoutException stillDown) {
        System.out.printf("b%d lacks a link, and is restarted%n", number);
        restart(number, true);
      }
    }
  }

  private void awaitAllSent() {
    Set<Integer> due = new TreeSet<>(sent);
    await()
        .atMost(90, SECONDS)
        .untilAsserted(
            () -> {
              due.removeAll(received);
              assertThat(due.stream().limit(20))
                  .as(() -> due.size() + " have not come, and the brokers count " + counts())
                  .isEmpty();
            });
  }

  private List<String> counts() {
    List<String> counts = new ArrayList<>();
    for (Broker broker : cluster.brokers()) {
      try {
        counts.add(String.valueOf(broker.count("jobs")));
      } catch (IOException | InterruptedException e) {
        counts.add(e.toString());
      }
    }
    return counts;
  }

  private long repeats() {
    return commits.values().stream().filter(times -> times > 1).count();
  }

  private void startClients() throws Exception {
    for (int number = 0; number < BROKERS; number++) {
      String url = cluster.broker(number).nativeUrl();
      int workMillis = 1 + 2 * number;
      workers.add(
          new Client(
              "worker " + number,
              () -> new Clients().connect(url, null),
              (connection, goesOn) -> work(connection, goesOn, workMillis)));
    }
    cluster.awaitConsumers(0, "jobs", BROKERS);
    for (String user : List.of("batch", "vip", "shop")) {
      String url = cluster.broker(producers.size()).nativeUrl();
      producers.add(new Client(user, () -> new Clients().connect(url, user), this::produce));
    }
  }

  private void produce(Connection connection, BooleanSupplier goesOn) throws Exception {
    Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
    MessageProducer producer = session.createProducer(session.createQueue("jobs"));
    while (goesOn.getAsBoolean()) {
      List<Integer> batch = new ArrayList<>();
      while (batch.size() < 20) {
        int number = numbers.getAndIncrement();
        BytesMessage job = session.createBytesMessage();
        job.writeBytes(Traffic.body(number, 1000));
        job.setIntProperty("tenant", number % 5);
        producer.send(job);
        batch.add(number);
      }
      session.commit();
      sent.addAll(batch);
      MILLISECONDS.sleep(500);
    }
  }

  private void work(Connection connection, BooleanSupplier goesOn, int millis) throws Exception {
    Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(session.createQueue("jobs"));
    while (goesOn.getAsBoolean()) {
      Message job = consumer.receive(500);
      if (job != null) {
        int number = Traffic.numberOf(job);
        MILLISECONDS.sleep(millis);
        received.add(number); // Also if the commit fails, since the broker may have carried it out.
        session.commit();
        commits.merge(number, 1, Integer::sum);
      }
    }
  }
}
