package sluice.it.fault;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionTimeoutException;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;
import sluice.testbed.Relay;
import sluice.testbed.Threads;

/** A broker with a sabotaged agent under a workload, and the checks that follow each fault. */
final class Rig implements AutoCloseable {
  static final int MEMORY_BYTES = 16 << 20;
  static final String USUAL = policy("1.2 MB/s", "3 MB/s", 7);

  private static final int STORE_BYTES = 48 << 20;
  private static final int STALL_SECONDS = 60;

  final Layout layout;

  /** The one with the sabotaged agent, to which all is sent. */
  final Broker broker;

  final Sabotage sabotage;

  /** The ways by which two brokers reach each other. */
  final List<Relay> linkRelays = new ArrayList<>();

  Workload workload;
  private final List<Broker> brokers = new ArrayList<>();
  private final List<Ways> ways = new ArrayList<>();
  private final List<String> earlierOutput = new ArrayList<>();
  private final long startNanos = System.nanoTime();

  Rig() throws IOException {
    this(Layout.SINGLE);
  }

  Rig(Layout layout) throws IOException {
    this.layout = layout;
    broker = addBroker();
    if (layout.hasTwoBrokers()) {
      Broker far = addBroker();
      layout.link(broker, linkTo(broker), far, linkTo(far));
      if (layout != Layout.CLASSIC_AUDITED) {
        far.withPolicy(USUAL);
      }
    }
    sabotage = Sabotage.install(broker, USUAL);
  }

  private Broker addBroker() throws IOException {
    Broker added =
        new Broker(Matrix.kind(), Matrix.javaHome(Matrix.java()), Matrix.storeFolder())
            .listen("nio")
            .listen("amqp")
            .with("persistent", true)
            .with("memory", MEMORY_BYTES)
            .with("marks-redeliveries", true)
            .with("impatient", Ways.SILENCE_MILLIS)
            .with("converts-amqp", true)
            .with("wakes-timers", true)
            .withHeap("256m");
    if (layout.hasUsualStore()) {
      added.with("store", STORE_BYTES);
    } else {
      layout.chooseStore(added);
    }
    brokers.add(added);
    return added;
  }

  private String linkTo(Broker target) throws IOException {
    Relay relay = Relay.toStartingBroker(target.port("tcp"));
    linkRelays.add(relay);
    return relay.url("tcp");
  }

  /**
   * Nothing waits long enough for {@code max-delay} on {@code run}, unless Sluice trusts a wall
   * clock.
   */
  static String policy(String dispatch, String ingress, int urgent) {
    return """
        capacity: {dispatch: %s, ingress: %s}
        scheduling: {weights: {low: 4}}
        report: {directory: logs, interval: 2 s, max-size: 500 KB}
        subscribers: {max: 1000}
        shapers: {packed: {compress: all}}
        policies:
          - {when: {selector: "level = 2"}, importance: %d}
          - {when: {selector: "level = 0"}, importance: low}
          - when: {queue: run.orders}
            fair: {by: tenant, cost: time}
            limit: {rate: 2000/s, in-flight: 500, per: {property: tenant}}
            retry: {delay: 20 ms, max-delay: 200 ms}
            breaker: {probe: 100 ms}
          - {when: {queue: run.groups}, shape: packed, fair: {by: tenant}}
          - {when: {destination: run.>}, max-delay: 1 h}
          - {when: {topic: noise}, limit: {rate: 50/s}, max-delay: 1 s, replace: {by: level}}
        """
        .formatted(dispatch, ingress, urgent);
  }

  void start() throws Exception {
    for (Broker each : brokers) {
      each.launch();
    }
    for (Broker each : brokers) {
      each.jvm().awaitLine("host: ready", 0);
      ways.add(new Ways(each));
    }
    assertThat(broker.sluiceLines().stream().limit(1)).allMatch(line -> line.contains(" loaded ("));
    workload = new Workload(ways.get(0), ways.get(layout.hasFarConsumers() ? 1 : 0), layout);
    if (layout == Layout.CLASSIC_AUDITED) {
      // Stock brokers lose messages here when a queue's last consumer leaves and another comes.
      workload.keepDemandAt(brokers.get(1).url());
    }
    awaitTraffic(500);
  }

  List<Broker> brokers() {
    return brokers;
  }

  List<Relay> clientRelays() {
    return ways.stream().flatMap(each -> each.relays().stream()).toList();
  }

  /** Brings the fault about. Then all that was sent must arrive, and traffic must go on. */
  void survive(String fault, Threads.Work work) throws Exception {
    System.out.printf(
        "%5d s, %,9d sent, %2d MB stored: %s%n",
        NANOSECONDS.toSeconds(System.nanoTime() - startNanos),
        workload.sent(),
        broker.storeInUse() >> 20,
        fault);
    work.run();
    awaitAllSent();
    awaitTraffic(100);
  }

  /** As {@code kill -9}, and a start with the usual policy. */
  void crash() throws Exception {
    crash(broker);
  }

  void crashFarBroker() throws Exception {
    crash(brokers.get(1));
  }

  private void crash(Broker victim) throws Exception {
    victim.jvm().close();
    earlierOutput.addAll(victim.jvm().output());
    workload.life.incrementAndGet();
    Files.writeString(victim.policyFile(), USUAL);
    victim.start();
  }

  /** Of all the brokers' lives. */
  List<String> output() {
    List<String> all = new ArrayList<>(earlierOutput);
    brokers.forEach(each -> all.addAll(each.jvm().output()));
    return all;
  }

  /** Waits until about so many more have come, and some to each queue and subscription. */
  void awaitTraffic(int messages) throws Exception {
    Map<Account, Integer> before =
        workload.accounts().stream().collect(Collectors.toMap(account -> account, Account::done));
    // In steps, since a busy machine is no stall.
    for (int step = 100; step <= messages; step += 100) {
      int more = step;
      awaitThat(
          "all move",
          () ->
              before.entrySet().stream()
                  .allMatch(each -> each.getKey().done() >= each.getValue() + more / 5));
    }
  }

  /** Waits for all that has been sent by now, while more is. */
  void awaitAllSent() throws Exception {
    Map<Account, BitSet> sent =
        workload.accounts().stream()
            .collect(Collectors.toMap(account -> account, Account::sentSoFar));
    for (var entry : sent.entrySet()) {
      try {
        while (!entry.getKey().stillDue(entry.getValue()).isEmpty()) {
          int left = entry.getValue().cardinality();
          awaitThat(
              "all arrives", () -> entry.getKey().stillDue(entry.getValue()).cardinality() < left);
        }
      } catch (AssertionError stalled) {
        throw new AssertionError(
            entry.getKey().name
                + " lacks "
                + entry.getValue().stream().limit(20).mapToObj(entry.getKey()::storyOf).toList(),
            stalled);
      }
    }
    assertThat(workload.accounts()).flatMap(Account::findings).isEmpty();
  }

  /** Leaves the senders paused and the broker empty. */
  void drain() throws Exception {
    workload.senders.forEach(sender -> sender.pause(true));
    awaitThat("the senders leave", () -> workload.senders.stream().noneMatch(Client::isConnected));
    awaitAllSent();
    if (layout.endsEmpty()) {
      for (Broker each : layout.hasFarConsumers() ? brokers : List.of(broker)) {
        awaitThat(
            "the queues are empty", () -> each.count("run.orders") + each.count("run.groups") == 0);
      }
      awaitStoreFreed();
    }
    assertThat(workload.accounts()).flatMap(Account::findings).isEmpty();
  }

  /**
   * One message that is stranded in the store would keep all later files. Classic can take minutes
   * to compact a chain of acknowledgements, so only a store that has stopped shrinking is a stall.
   */
  private void awaitStoreFreed() throws Exception {
    for (long used = broker.storeInUse(); used >= STORE_BYTES / 4; used = broker.storeInUse()) {
      long before = used;
      awaitThat("the store is freed", () -> broker.storeInUse() < before);
    }
  }

  void resume() {
    workload.senders.forEach(sender -> sender.pause(false));
  }

  void awaitThat(String goal, Callable<Boolean> reached) throws Exception {
    try {
      await()
          .pollInSameThread()
          .pollInterval(100, MILLISECONDS)
          .atMost(STALL_SECONDS, SECONDS)
          .until(reached);
    } catch (ConditionTimeoutException stalled) {
      Path dump = Files.createTempFile("sluice-stall", ".txt");
      Files.write(dump, output());
      Files.write(dump, broker.jvm().diagnose("Thread.print"), StandardOpenOption.APPEND);
      Jvm status = Jvm.command("status", broker.jvm().pid());
      status.awaitExit();
      Files.write(dump, status.output(), StandardOpenOption.APPEND);
      throw new AssertionError(
          "stalled before '%s'; the broker's output, threads and status are in %s%n%s%n%s%n%s"
              .formatted(
                  goal, dump, lines(workload.accounts()), queueCounts(), lines(workload.clients())),
          stalled);
    }
  }

  /** Tells messages that are stuck from those that are lost. */
  private String queueCounts() throws Exception {
    List<String> counts = new ArrayList<>();
    for (Broker each : brokers) {
      counts.add(
          "%d orders and %d grouped".formatted(each.count("run.orders"), each.count("run.groups")));
    }
    return "the brokers count " + counts;
  }

  static String lines(List<?> things) {
    return things.stream().map(Object::toString).collect(Collectors.joining("\n"));
  }

  @Override
  public void close() throws IOException {
    if (workload != null) {
      workload.close();
    }
    for (Ways each : ways) {
      each.close();
    }
    for (Relay each : linkRelays) {
      each.close();
    }
    for (Broker each : brokers) {
      each.close();
    }
  }
}
