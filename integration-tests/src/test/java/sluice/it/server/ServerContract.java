package sluice.it.server;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Threads;
import sluice.testbed.server.ApplicationServer;
import sluice.testbed.server.BeanRun;
import sluice.testbed.server.ServerKind;

/** What message-driven beans must do in any application server that has the agent. */
@Tag(Matrix.ONCE)
@Timeout(300)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ServerContract {
  static final String NO_LIMITS = "policies: []";
  private static final int TRANSACTION_SECONDS = 5;

  ApplicationServer server;

  /** Each test's messages have ids of their own, from here on. */
  int first;

  private final ServerKind kind;
  private final BrokerKind remote;
  private Broker broker;

  /** With the server's embedded broker. */
  ServerContract(ServerKind kind) {
    this(kind, null);
  }

  /** With a stock broker in another process, so that only the server can hold a message back. */
  ServerContract(ServerKind kind, BrokerKind remote) {
    this.kind = kind;
    this.remote = remote;
  }

  @BeforeAll
  @Timeout(600)
  void start() throws Exception {
    server =
        new ApplicationServer(kind, Matrix.storeFolder())
            .withPolicy(NO_LIMITS)
            .withTransactionTimeout(TRANSACTION_SECONDS)
            .withFlags("-XX:TieredStopAtLevel=1", "-XX:SoftRefLRUPolicyMSPerMB=0");
    if (remote != null) {
      broker = Matrix.broker(remote, Matrix.java()).with("persistent", true).withoutAgent().start();
      server.withBroker(broker);
    }
    server.start();
  }

  @AfterAll
  void stop() throws Exception {
    server.close();
    if (broker != null) {
      broker.close();
    }
  }

  @BeforeEach
  void takeNewIds() {
    first += 100_000;
  }

  @AfterEach
  void sluiceHadNoFault() throws Exception {
    server.reload(NO_LIMITS);
    assertThat(server.log())
        .filteredOn(line -> line.contains("[sluice]"))
        .noneMatch(line -> line.matches(".*(fault in|unmanaged|could not).*"));
  }

  @Test
  void aThrottledBeanRunsEachJobOnceThoughItWaitsLongerThanATransactionMay() throws Exception {
    server.reload("policies: [{when: {queue: jobs}, limit: {rate: 1/s, burst: 1}}]");

    server.send("jobs", first, 10, "reply");

    awaitEachOnce("results", 10);
    List<BeanRun> jobs = awaitEachOnce("jobs", 10);
    assertThat(jobs).allMatch(run -> run.deliveryCount == 1);
    assertThat(jobs.get(9).startNanos - jobs.get(0).startNanos)
        .isGreaterThan(SECONDS.toNanos(TRANSACTION_SECONDS));
  }

  @Test
  void alertsPassBeansThatWaitForARate() throws Exception {
    server.reload(
        """
        policies:
          - {when: {queue: [jobs, reports]}, limit: {rate: 1/h, burst: 2}}
          - {when: {queue: alerts}, importance: critical}
        """);
    server.send("jobs", first, 300);
    server.send("reports", first, 300);

    server.send("alerts", first, 20, "reply");

    awaitEachOnce("results", 20);
    assertThat(runs("jobs").size() + runs("reports").size()).isEqualTo(2);
    assertThat(threadsAtGates()).as("pooled threads that wait").isLessThanOrEqualTo(ownThreads());
    server.reload(NO_LIMITS);
    assertThat(awaitEachOnce("jobs", 300)).allMatch(run -> run.deliveryCount == 1);
    awaitEachOnce("reports", 300);
  }

  @Test
  void handlersBoundsAllBeansAndGoesToTheMostImportant() throws Exception {
    server.reload(
        """
        capacity: {handlers: 2}
        policies:
          - {when: {queue: [jobs, reports]}, importance: low}
          - {when: {queue: alerts}, importance: critical}
        """);
    server.send("jobs", first, 100, "work=400");
    server.send("reports", first, 100, "work=400");

    server.send("alerts", first, 10);

    awaitEachOnce("alerts", 10);
    List<BeanRun> soFar = server.runs().stream().filter(run -> run.id >= first).toList();
    assertThat(soFar).hasSizeLessThan(150).allMatch(run -> run.running <= 2);
    assertThat(soFar).anyMatch(run -> run.running == 2);
    server.reload(NO_LIMITS);
    awaitEachOnce("jobs", 100);
    awaitEachOnce("reports", 100);
    awaitIdle();
  }

  @Test
  void aBeanWaitsForItsPermitOutsideTheTransaction() throws Exception {
    server.reload("policies: [{when: {queue: jobs}, limit: {concurrent: 1}}]");

    server.send("jobs", first, 8, "work=1000", "reply");

    awaitEachOnce("results", 8);
    List<BeanRun> jobs = awaitEachOnce("jobs", 8);
    for (int i = 1; i < jobs.size(); i++) {
      assertThat(jobs.get(i).startNanos - jobs.get(i - 1).startNanos)
          .isGreaterThanOrEqualTo(SECONDS.toNanos(1));
    }
  }

  @Test
  void aMessageCountsOnceAgainstALimitOnItsSend() throws Exception {
    server.reload(
        "policies: [{when: {operation: publish, queue: jobs}, limit: {rate: 1/h, burst: 10}}]");
    FutureTask<Void> sending =
        new FutureTask<>(
            () -> {
              server.send("jobs", first, 20);
              return null;
            });

    Threads.start("sender", sending::run);

    server.await("a waiting send", () -> threadsAtGates() == 1);
    awaitEachOnce("jobs", 10);
    server.reload(NO_LIMITS);
    sending.get();
    awaitEachOnce("jobs", 20);
  }

  @Test
  void aMessageCountsOnceAgainstALimitOnItsDelivery() throws Exception {
    server.reload("policies: [{when: {queue: jobs}, limit: {rate: 1/h, burst: 10}}]");

    server.send("jobs", first, 20);

    server.await("the burst", () -> runs("jobs").size() >= 10);
    awaitIdle();
    assertThat(runs("jobs")).hasSize(10);
    server.reload(NO_LIMITS);
    awaitEachOnce("jobs", 20);
  }

  @Test
  void sendsInAContainersTransactionGoOrStayWithIt() throws Exception {
    server.reload(
        """
        capacity: {handlers: 4}
        policies:
          - {when: {operation: publish}, limit: {rate: 50/s, burst: 1}, async: true}
          - {when: {queue: jobs}, limit: {rate: 20/s, burst: 1}}
        """);

    server.send("reports", first + 5, 5, "transaction=rollback");
    server.send("reports", first, 5, "transaction=commit");
    server.send("jobs", first, 3, "reply", "failsOnce");

    server.await("two runs of each job", () -> runs("jobs").size() == 6);
    server.await("the results", () -> runs("results").size() >= 3);
    awaitIdle();
    awaitEachOnce("results", 3);
    awaitEachOnce("reports", 5);
  }

  @Test
  @Tag(Matrix.SLOW)
  void largeMessagesArriveWholeAndExpiredOnesKeepNoPermit() throws Exception {
    server.reload(
        """
        policies:
          - {when: {queue: jobs}, limit: {concurrent: 1, bandwidth: 2 MB/s}, lease: 1 h}
        """);
    server.send("jobs", first, 1, "work=1500");
    server.await("the first job", () -> !runs("jobs").isEmpty());

    server.send("jobs", -2, 20, "ttl=300");
    server.send("jobs", first + 1, 5, "size=300000");

    awaitEachOnce("jobs", 6);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aDetachReleasesAllThatWaitsAndAnAttachGatesRunningBeans() throws Exception {
    server.reload("policies: [{when: {queue: jobs}, limit: {rate: 1/h, burst: 2}}]");
    server.send("jobs", first, 200);
    server.await("the burst", () -> runs("jobs").size() >= 2);

    assertThat(server.command("detach")).singleElement().asString().endsWith(": detached");

    awaitEachOnce("jobs", 200);
    assertThat(server.command("attach")).singleElement().asString().contains(": attached");
    server.send("jobs", first + 200, 20);
    server.await("the next burst", () -> runs("jobs").size() >= 202);
    awaitIdle();
    assertThat(runs("jobs")).hasSize(202);
    server.reload(NO_LIMITS);
    awaitEachOnce("jobs", 220);
  }

  @Test
  @Tag(Matrix.SLOW)
  void jobsThatWaitInTheServerSurviveTheirBrokersCrash() throws Exception {
    assumeTrue(broker != null, "needs a broker in another process");
    server.reload("policies: [{when: {queue: jobs}, limit: {rate: 1/h, burst: 1}}]");
    server.send("jobs", first - 1, 1);
    server.await(
        "the burst", () -> server.runs("jobs").stream().anyMatch(run -> run.id == first - 1));
    server.send("jobs", first, 50, "reply");

    broker.jvm().close();
    broker.start();
    server.await("a new connection", this::sendsAgain);
    server.reload(NO_LIMITS);

    awaitEachCommittedOnce(50);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aBeanWithEverySessionBusyLeavesTheOtherPermitsFree() throws Exception {
    assumeTrue(kind.name().startsWith("TOMEE"), "only Classic queues messages at a busy session");
    server.reload("{capacity: {handlers: 12}, policies: [{lease: 1 h}]}");
    server.send("jobs", first, 30, "work=3000");
    server.await("ten busy sessions", () -> runs("jobs").size() >= 10);

    server.send("alerts", first, 1);

    assertThat(awaitEachOnce("alerts", 1).get(0).running).isEqualTo(11);
    awaitEachOnce("jobs", 30);
    awaitIdle();
  }

  @Test
  @Tag(Matrix.SLOW)
  void aLimitThatIsAddedDuringABacklogStallsNothing() throws Exception {
    server.send("jobs", first, 300, "work=100");
    server.await("work", () -> !runs("jobs").isEmpty());

    server.reload("policies: [{when: {queue: jobs}, limit: {concurrent: 5}, lease: 1 h}]");

    awaitEachOnce("jobs", 300);
    awaitIdle();
  }

  @Test
  @Tag(Matrix.SLOW)
  void aLargeMessageCountsWithItsBody() throws Exception {
    server.reload("policies: [{when: {queue: jobs}, limit: {bandwidth: 100 KB/s}}]");
    server.send("jobs", first, 1, "size=300000");
    server.await("the large job", () -> !runs("jobs").isEmpty());
    awaitIdle();

    server.send("jobs", first + 1, 1);

    List<BeanRun> jobs = awaitEachOnce("jobs", 2);
    assertThat(jobs.get(1).startNanos - jobs.get(0).startNanos + jobs.get(0).latencyNanos)
        .isGreaterThan(SECONDS.toNanos(1));
  }

  @Test
  void sluicesLinesAreInTheServersLogAndNotAsErrors() throws Exception {
    assertThat(server.log())
        .filteredOn(line -> line.contains("[sluice]"))
        .anyMatch(line -> line.contains("a JMS client found"))
        .noneMatch(line -> line.matches(".*(ERROR|SEVERE|stderr|SystemErr).*"));
  }

  @Test
  @Tag(Matrix.SLOW)
  @Timeout(900)
  void twentyRedeploymentsUnderLoadLoseNothingAndKeepNoClassLoader() throws Exception {
    server.reload(
        """
        capacity: {handlers: 2}
        policies: [{when: {queue: jobs}, limit: {rate: 5/s, burst: 1}}, {lease: 1 h}]
        """);
    int each = 30;

    for (int round = 0; round < 20; round++) {
      int done = runs("results").size();
      server.send("jobs", first + round * each, each, "work=20", "reply");
      server.await("work in the new deployment", () -> runs("results").size() > done + 1);
      server.redeploy();
    }

    assertThat(runs("jobs")).as("jobs wait throughout").hasSizeLessThan(20 * each);
    server.reload(NO_LIMITS);
    awaitEachCommittedOnce(20 * each);
    server.await("old class loaders to go", () -> server.liveDeployments() <= keptDeployments());
  }

  /** How many of 21 deployments may keep their class loader, given what the stock server keeps. */
  int keptDeployments() {
    return 2;
  }

  /** How many of two throttled beans' consumers wait on a thread that serves nothing else. */
  int ownThreads() {
    return 0;
  }

  List<BeanRun> runs(String queue) throws Exception {
    return server.runs(queue).stream().filter(run -> run.id >= first).toList();
  }

  List<BeanRun> awaitEachOnce(String queue, int count) throws Exception {
    server.await(count + " runs for " + queue, () -> runs(queue).size() >= count);
    List<BeanRun> runs = runs(queue);
    assertThat(idsOf(runs))
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(first, first + count).boxed().toList());
    return runs;
  }

  /**
   * Requires one result for each job, which sends it in its own transaction. A server rolls back a
   * bean's call that meets an undeployment or a reconnection, so a bean may see a message again,
   * but then as a redelivery.
   */
  private void awaitEachCommittedOnce(int count) throws Exception {
    server.await("every result", () -> idsOf(runs("results")).stream().distinct().count() >= count);
    awaitIdle();
    Map<Integer, BeanRun> firstRuns = new HashMap<>();
    for (BeanRun run : runs("results")) {
      BeanRun earlier = firstRuns.putIfAbsent(run.id, run);
      if (earlier != null) {
        assertThat(run.startNanos - run.latencyNanos)
            .as("when %s was sent, which differs if its job was committed twice", run)
            .isEqualTo(earlier.startNanos - earlier.latencyNanos);
        assertThat(run.deliveryCount).as("the delivery count of a repeat").isGreaterThan(1);
      }
    }
    assertThat(firstRuns.keySet())
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(first, first + count).boxed().toList());
  }

  /** Waits until a message of no test has gone through, with no other bean running. */
  void awaitIdle() throws Exception {
    server.await(
        "idle beans",
        () -> {
          int before = server.runs("alerts").size();
          server.send("alerts", -1, 1);
          server.await("an alert", () -> server.runs("alerts").size() > before);
          return server.runs("alerts").get(before).running == 1;
        });
  }

  private boolean sendsAgain() {
    try {
      server.send("reports", -1, 1);
      return true;
    } catch (IOException notYet) {
      return false;
    }
  }

  private long threadsAtGates() throws Exception {
    return server.threads().stream().filter(line -> line.contains("[sluice: waiting for")).count();
  }

  private static List<Integer> idsOf(List<BeanRun> runs) {
    return runs.stream().map(run -> run.id).toList();
  }
}
