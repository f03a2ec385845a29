package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.enforcement.demand.DemandRegistry;
import sluice.policy.model.Policy;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropScan;
import sluice.spi.drop.UnscannedMessages;
import sluice.spi.drop.WaitingMessage;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** Drop rules on a fake clock, with a broker reduced to one list. */
class DropsTest {
  /** The key of an urgent message that is a hundred times the usual size. */
  private static final String LARGE = "Z";

  private static final Address GPS = Address.of(Address.Kind.TOPIC, "gps");

  private Simulation simulation;
  private Line line;

  private void start(String policy) {
    simulation = new Simulation(policy);
    simulation.enforcer.noteRunning();
    line = new Line();
  }

  private static String rule(String keys) {
    return "policies: [{when: {topic: gps}, " + keys + "}]";
  }

  @AfterEach
  void nothingFailed() {
    assertThat(simulation.faults).isEmpty();
  }

  @Test
  void aMessageGoesWhenItsDelayIsUpAndNotBefore() {
    start(rule("max-delay: 500 ms"));
    line.add("a");
    simulation.runMillis(200);
    line.add("b");

    simulation.runMillis(299);
    assertThat(line.keys()).isEqualTo("ab");
    simulation.runMillis(5);
    assertThat(line.keys()).isEqualTo("b");
    simulation.runMillis(200);
    assertThat(line.keys()).isEmpty();
  }

  @Test
  void aMessageThatEntersItsQueueAfterTheScanForItIsStillScanned() {
    start(rule("replace: {by: key}"));
    add("a", 2);
    Message late = line.waiting.remove(1);
    simulation.runMillis(50);
    line.waiting.add(late);
    simulation.runMillis(500);

    assertThat(line.waiting).containsExactly(late);
  }

  @Test
  void anEmptyLineCostsNoFurtherSweeps() {
    start(rule("max-delay: 500 ms"));
    line.add("a");
    simulation.runMillis(5000);
    int sweeps = line.sweeps;

    simulation.runMillis(600_000);
    assertThat(line.sweeps).isEqualTo(sweeps);
  }

  @Test
  void aBacklogFarDeeperThanOneSurveyIsTrimmed() {
    start(rule("max-backlog: 1000"));
    IntStream.range(0, 30_000).forEach(i -> line.add("a"));

    simulation.runMillis(2000);
    assertThat(line.waiting)
        .hasSize(1000)
        .first()
        .extracting(WaitingMessage::stamp)
        .isEqualTo(29_001L);
  }

  @Test
  void aRuleFromAReloadSparesWhatWaitedAndSurvivesAnotherEdit() {
    start("policies: [{when: {topic: other}, max-delay: 1 s}]");
    line.add("a");
    simulation.runMillis(10);
    simulation.load(rule("max-delay: 1 s"));
    simulation.runMillis(10);
    line.add("b");
    simulation.runMillis(10);
    simulation.load("capacity: {dispatch: 1 MB/s}\n" + rule("max-delay: 1 s"));

    simulation.runMillis(60_000);
    assertThat(line.keys()).isEqualTo("a");
  }

  @ParameterizedTest
  @CsvSource({"crew, ''", "archive, a", "shared, ''", "unknown, a"})
  void anExemptionHoldsForItsClientAndWhileThatIsNotKnown(String owner, String left) {
    start(
        "policies: [{when: {topic: gps}, max-delay: 1 s}, {when: {topic: gps, user: archive}, max-delay: 0}]");
    line.dropController.setOwner(
        owner.equals("unknown")
            ? null
            : owner.equals("shared")
                ? Client.UNKNOWN
                : new Client.Builder(owner).user(owner).build());
    line.add("a");

    simulation.runMillis(5000);
    assertThat(line.keys()).isEqualTo(left);
  }

  @Test
  void whatARuleSparesStaysSparedAsArrivalsAreThinned() {
    String tracked = "policies:\n- {when: {topic: gps}, max-backlog: 1000000}\n";
    start(tracked);
    for (int i = 0; i < 500; i++) {
      line.add("a");
      simulation.runMillis(2);
    }
    simulation.load(tracked + "- {when: {topic: gps}, max-delay: 60 s}");
    for (int i = 0; i < 5000; i++) {
      line.add("b");
      simulation.runMillis(10);
    }
    simulation.runMillis(120_000);
    assertThat(line.keys()).isEqualTo("a".repeat(500));
  }

  @Test
  void aSweepThatHangsDoesNotStopItsLine() {
    start("capacity: {dispatch: 10 KB/s}\n" + rule("max-delay: 100 ms"));
    line.attend();
    line.hangs = true;
    IntStream.range(0, 20).forEach(i -> line.add("a"));
    simulation.runMillis(5000);
    assertThat(line.delivered).hasSize(20);
    line.hangs = false;
    line.hung.run();
    IntStream.range(0, 20).forEach(i -> line.add("a"));
    simulation.runMillis(5000);
    assertThat(line.dropped).isGreaterThan(15);
  }

  @Test
  void aBurstThatItsConsumerClearsLosesNothing() {
    start("capacity: {dispatch: 1 MB/s}\n" + rule("replace: {by: key}, max-backlog: 2"));
    line.attend();
    IntStream.range(0, 50).forEach(i -> line.add("a"));

    simulation.runMillis(1000);
    assertThat(line.delivered).hasSize(50);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"max-delay: 500 ms | 520", "replace: {by: key} | 130"})
  void underFourTimesTheLoadEveryKeyStaysFreshAndTheLinkFull(String keys, long oldestMillis) {
    start("capacity: {dispatch: 100 KB/s}\n" + rule(keys));
    line.attend();
    Random random = new Random(5);
    simulation.every(2, () -> line.add("aaabbccd".charAt(random.nextInt(8)) + ""));

    simulation.runMillis(10_000);
    assertThat(line.delivered)
        .hasSizeGreaterThan(950)
        .allMatch(message -> message.waitedMillis <= oldestMillis || message.key.equals("d"));
    assertThat(line.delivered.stream().collect(Collectors.groupingBy(message -> message.key)))
        .hasSize(4)
        .allSatisfy(
            (key, own) ->
                assertThat(own)
                    .hasSizeGreaterThan(80)
                    .extracting(WaitingMessage::stamp)
                    .isSorted());
    assertThat(line.delivered.size() + line.dropped + line.waiting.size()).isEqualTo(line.stamps);
  }

  private void startSorted(String keys) {
    start(sorted(keys));
    line.sorts = true;
  }

  private static String sorted(String keys) {
    return "capacity: {dispatch: 1 KB/s}\npolicies: [{when: {topic: gps}, "
        + keys
        + "}, {when: {selector: urgent}, importance: high}]";
  }

  private void add(String key, int count) {
    IntStream.range(0, count).forEach(i -> line.add(key));
  }

  @Test
  void theNewestValueStaysWhateverItsImportance() {
    startSorted("replace: {by: key}");
    "aABbcCc".chars().forEach(key -> line.add(Character.toString(key)));

    simulation.runMillis(100);

    assertThat(line.waiting).extracting(WaitingMessage::stamp).containsExactly(2L, 4L, 7L);
  }

  @Test
  void anOlderValueDoesNotFollowANewerOneThatWasDelivered() {
    startSorted("replace: {by: key}");
    add("a", 1);
    add("A", 1);
    add("b", 1);
    line.attend();
    line.dispatch();

    simulation.runMillis(10_000);

    assertThat(line.delivered).extracting(message -> message.key).containsExactly("A", "b");
  }

  @Test
  void theLeastImportantGoFirstAndAreNotSearchedForOnceGone() {
    startSorted("max-backlog: 15000");
    add("A", 12_000);
    add("a", 10_000);
    simulation.runMillis(2000);
    assertThat(line.keys()).isEqualTo("A".repeat(12_000) + "a".repeat(3000));
    assertThat(line.waiting.get(12_000).stamp).isEqualTo(19_001);

    add("B", 4000);
    simulation.runMillis(2000);
    add("B", 1);
    simulation.runMillis(2000);
    int searches = line.searches;
    add("B", 999);
    simulation.runMillis(2000);

    assertThat(line.keys()).isEqualTo("A".repeat(10_000) + "B".repeat(5000));
    assertThat(line.searches).isEqualTo(searches);
  }

  @Test
  void theNewestGoesIfItIsTheLeastImportant() {
    startSorted("max-backlog: 2");
    add("A", 2);
    add("b", 1);

    simulation.runMillis(100);

    assertThat(line.keys()).isEqualTo("AA");
  }

  @Test
  void smallMessagesBehindLargeOnesAreNotCountedAsLarge() {
    startSorted("max-backlog: 1100 MB");
    add(LARGE, 10_000);
    add("a", 20_000);

    simulation.runMillis(2000);

    assertThat(line.dropped).isZero();
  }

  @Test
  void sparedMessagesBehindTheSurveyDoNotCount() {
    startSorted("max-backlog: 1000000");
    add("a", 5000);
    simulation.runMillis(10);
    simulation.load(sorted("max-backlog: 11000"));
    simulation.runMillis(10);

    add("A", 11_500);
    simulation.runMillis(2000);

    assertThat(line.keys()).isEqualTo("A".repeat(11_000) + "a".repeat(5000));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          groups: {g: [%s]}                  | other | crew | {when: {topic: gps, group: g}, max-delay: 1 s}
          links: {l: {when: {user: %s}}}     | other | crew | {when: {topic: gps, link: l}, max-delay: 1 s}
          types: {t: {selector: "key = '%s'"}} | z     | a    | {when: {topic: gps, type: t}, max-delay: 1 s}
          groups: {g: [%s]}                  | crew  | z    | {when: {topic: gps}, max-delay: 1 s}, {when: {topic: gps, group: g}, max-delay: 0}
          """)
  void anEditElsewhereInTheFileSparesWhatWaited(
      String section, String before, String after, String policies) {
    String file = section + "\npolicies: [" + policies + "]";
    start(file.formatted(before));
    line.dropController.setOwner(new Client.Builder("crew").user("crew").build());
    line.add("a");
    simulation.runMillis(10);
    simulation.load(file.formatted(after));
    simulation.runMillis(10);
    line.add("a");
    simulation.runMillis(10);
    simulation.load("capacity: {dispatch: 1 MB/s}\n" + file.formatted(after));

    simulation.runMillis(5000);

    assertThat(line.waiting).extracting(WaitingMessage::stamp).containsExactly(1L);
  }

  @Test
  void aMessageWaitsUntilItCanBeExpired() {
    start(rule("max-delay: 100 ms"));
    line.expiryIsFull = true;
    add("a", 3);
    simulation.runMillis(5000);
    assertThat(line.keys()).isEqualTo("aaa");

    line.expiryIsFull = false;
    simulation.runMillis(1100);

    assertThat(line.keys()).isEmpty();
  }

  @Test
  void aLinksLoadIsWhatItIsOfferedAndNotWhatItCarries() {
    start(
        """
      capacity: {dispatch: 10 KB/s}
      conditions: {full: {metric: utilization, above: 90%}}
      policies: [{when: {topic: gps, condition: full}, importance: low}]
      """);
    line.attend();
    simulation.every(25, () -> line.add("a"));

    simulation.runMillis(8000);
    DemandRegistry demands = simulation.enforcer.demands;
    assertThat(demands.offeredTo("", simulation.nowNanos())).isBetween(38_000.0, 42_000.0);
    assertThat(demands.backlogOf("", false)).isBetween(225.0, 245.0);
    assertThat(demands.longestWaitNanos("", simulation.nowNanos()) / 1e9).isBetween(5.7, 6.2);
    assertThat(demands.offeredTo("another link", simulation.nowNanos())).isZero();
  }

  @Test
  void fitStepsDownWithTheLinkAndBackUp() {
    String policy =
        """
        capacity: {dispatch: %d KB/s}
        shapers: {half: {quality: 0.5}, quarter: {quality: 0.2}}
        policies: [{when: {topic: gps}, shape: {fit: [original, half, quarter]}}]
        """;
    start(policy.formatted(12));
    line.attend();
    simulation.every(100, () -> line.add("a"));

    for (int[] rateAndVersion : new int[][] {{12, 0}, {3, 2}, {6, 1}, {12, 0}}) {
      simulation.load(policy.formatted(rateAndVersion[0]));
      simulation.runMillis(3000);
      line.delivered.clear();
      simulation.runMillis(5000);
      assertThat(line.delivered)
          .hasSizeBetween(49, 51)
          .allMatch(message -> message.version == rateAndVersion[1]);
    }
  }

  private static long halveForEachVersion(
      OutboundMessage message, Policy policy, int version, int importance) {
    ((Message) message).version = version;
    return message.wireBytes() >> version;
  }

  private final class Line implements PolicyDropController.Scanner {
    final List<Message> waiting = new ArrayList<>();
    final List<Message> delivered = new ArrayList<>();
    final PolicyDropController dropController = new PolicyDropController(simulation.enforcer, this);
    ConsumerGate gate;
    int stamps;
    int sweeps;
    int dropped;
    boolean hangs;
    boolean sorts;
    boolean expiryIsFull;
    int searches;
    Runnable hung;

    void attend() {
      gate =
          new RegisteredConsumer(
                  simulation.enforcer,
                  Client.UNKNOWN,
                  Operation.SUBSCRIBE,
                  () -> DropsTest::halveForEachVersion)
              .newGate(
                  new SerialDispatchTrigger(simulation.enforcer, this::dispatch),
                  () -> false,
                  () -> 0);
    }

    void add(String key) {
      Message message = new Message(key, stamps + 1);
      dropController.arrived(GPS, message, message.stamp, 1000);
      stamps++;
      int place = waiting.size();
      while (message.isUrgent() && place > 0 && !waiting.get(place - 1).isUrgent()) {
        place--;
      }
      waiting.add(place, message);
      dispatch();
    }

    String keys() {
      return waiting.stream().map(message -> message.key).collect(Collectors.joining());
    }

    boolean dispatch() {
      while (gate != null && !waiting.isEmpty() && gate.admit(GPS, waiting.get(0))) {
        Message sent = waiting.remove(0);
        sent.waitedMillis = sent.waitedMicros() / 1000;
        delivered.add(sent);
      }
      return false;
    }

    @Override
    public void execute(Runnable sweep) {
      if (hangs) {
        hung = sweep;
      } else {
        simulation.after(100_000, sweep);
      }
    }

    @Override
    public long newestStamp() {
      return stamps;
    }

    @Override
    public void scan(PolicyDropController self) {
      sweeps++;
      DropScan<Message> scan = self.dropScan(!sorts, gate != null);
      int seen = 0;
      while (seen < waiting.size() && scan.wantsMore()) {
        scan.add(waiting.get(seen++));
      }
      UnscannedMessages<Message> rest =
          new UnscannedMessages<>() {
            @Override
            public boolean offerTo(Search<Message> search) {
              searches++;
              waiting.stream().takeWhile(unused -> search.wantsMore()).forEach(search::takes);
              return true;
            }

            @Override
            public long mostBytes() {
              return waiting.stream().mapToLong(Message::wireBytes).sum();
            }
          };
      Set<Message> gone = new HashSet<>();
      for (Drop<Message> drop : scan.finish((long) waiting.size() - seen, false, rest)) {
        dropped++;
        if (drop.successor() != null) {
          Collections.swap(
              waiting, waiting.indexOf(drop.message), waiting.indexOf(drop.successor()));
        }
        gone.add(drop.message);
      }
      waiting.removeAll(gone);
    }

    @Override
    public boolean canExpire(WaitingMessage message) {
      return !expiryIsFull;
    }
  }

  private final class Message implements OutboundMessage, WaitingMessage {
    final String key;
    final long stamp;
    final long sentNanos = simulation.nowNanos();
    long waitedMillis;
    int version;

    Message(String key, long stamp) {
      this.key = key;
      this.stamp = stamp;
    }

    @Override
    public Address address() {
      return GPS;
    }

    @Override
    public long stamp() {
      return stamp;
    }

    @Override
    public long storedAgeNanos() {
      return 0;
    }

    @Override
    public long wireBytes() {
      return key.equals(LARGE) ? 100_000 : 1000;
    }

    @Override
    public boolean isPinned() {
      return false;
    }

    @Override
    public String producerKey() {
      return null;
    }

    @Override
    public Object standing() {
      return isUrgent();
    }

    @Override
    public PolicyDropController dropController() {
      return line.dropController;
    }

    @Override
    public int backlog() {
      return line.waiting.size();
    }

    @Override
    public long waitedMicros() {
      return (simulation.nowNanos() - sentNanos) / 1000;
    }

    @Override
    public long bodyBytes() {
      return wireBytes();
    }

    @Override
    public int priority() {
      return 4;
    }

    @Override
    public boolean persistent() {
      return false;
    }

    @Override
    public Client producer() {
      return Client.UNKNOWN;
    }

    @Override
    public Object field(String name) {
      return switch (name) {
        case "key" -> key.toLowerCase(Locale.ROOT);
        case "urgent" -> isUrgent();
        default -> null;
      };
    }

    /** A capital letter is an urgent value of the same key. */
    boolean isUrgent() {
      return Character.isUpperCase(key.charAt(0));
    }
  }
}
