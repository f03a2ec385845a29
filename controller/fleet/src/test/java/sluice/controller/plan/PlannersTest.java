package sluice.controller.plan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import sluice.controller.link.DelayFactors;
import sluice.controller.link.DelaySampler;
import sluice.controller.link.LinkMonitor;
import sluice.policy.model.ConnectionLimit;
import sluice.policy.model.FleetAction;
import sluice.policy.model.FleetSettings;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;
import sluice.spi.fleet.ClientTraits;

class PlannersTest {
  private static final FleetSettings FLEET =
      PolicyReader.read(
              Path.of("qos.yaml"),
              path ->
                  FileContent.of(
                      """
      fleet:
        brokers:
          a: [tcp://a:1, http://a:2]
          b: tcp://b:1
          c: {url: tcp://c:1, standby: true}
      """
                          .getBytes(UTF_8)))
          .fleet;

  private final Map<String, List<BridgeEdge>> edges = new HashMap<>();
  private final Map<String, Map<String, Double>> doors = new HashMap<>();
  private final Map<String, Double> loads = new HashMap<>();
  private final Map<String, Double> batteries = new HashMap<>();

  @Test
  void aClientMovesOnlyWhereTheGraphShowsAGain() {
    mesh(2, 10);
    MovableClient fading = movableClient("g", health(20, 1500, 0), "q");
    assertThat(clients().relieve(fading))
        .extracting(plan -> plan.action, plan -> plan.target, plan -> plan.after)
        .containsExactly(FleetAction.MOVE, "b", 30.0);

    doors.put("b", Map.of(BrokerNode.roundTripKey("", "tcp"), 1400.0));
    assertThat(clients().relieve(fading))
        .as("its neighbours fare no better there, and c is a standby")
        .isNull();

    doors.put("a", Map.of(BrokerNode.roundTripKey("", "http"), 40.0));
    assertThat(clients().relieve(fading).url).hasToString("http://a:2");

    fading.traits.forbiddenTransports.add("http");
    assertThat(clients().relieve(fading)).isNull();
  }

  @Test
  void aConsumerStaysWhereItWouldLoseASenderOrItsBacklog() {
    MovableClient fading = movableClient("g", health(20, 1500, 0), "q");
    bridge("a", "b", 10, 1);
    bridge("c", "a", 10, 1);
    assertThat(clients().relieve(fading)).as("c does not reach b").isNull();

    bridge("c", "b", 10, 1);
    assertThat(clients().relieve(fading)).isNotNull();

    fading.traits.leavesBacklog = true;
    assertThat(clients().relieve(fading))
        .as("what came from c cannot cross a second bridge")
        .isNull();
  }

  @Test
  void aSplitEvensTheLoadWithTheStandbyAndKeepsAQueuesClientsTogether() {
    mesh(2, 10);
    loads.put("a", 1.2);
    List<MovableClient> movableClients =
        List.of(
            movableClient("p", health(5, 5, 100), "q"),
            movableClient("r", health(5, 5, 100), "q"),
            movableClient("s", health(5, 5, 100), "u"),
            movableClient("t", health(5, 5, 100), "v"));

    assertThat(clients().split(movableClients, 400))
        .extracting(plan -> plan.subject + plan.target + Math.round(100 * plan.after))
        .containsExactly("pc60", "rc60");
  }

  @Test
  void oneSubscriberIsNotSplitOffSinceTheBridgeWouldCarryAsMuch() {
    mesh(2, 10);
    loads.put("a", 1.2);

    assertThat(clients().split(List.of(movableClient("p", health(5, 5, 100))), 100)).isEmpty();
  }

  @Test
  void aDrainSpreadsClientsOverBrokersWithCharge() {
    mesh(2, 10);
    List<MovableClient> movableClients =
        List.of(movableClient("p", health(5, 5, 0)), movableClient("r", health(5, 5, 0)));
    assertThat(clients().drain(movableClients))
        .extracting(plan -> plan.target)
        .containsExactlyInAnyOrder("b", "c");

    batteries.put("b", 0.22);
    assertThat(clients().drain(movableClients))
        .extracting(plan -> plan.target)
        .containsExactly("c", "c");
  }

  @Test
  void aBridgeGivesWayOnlyToADetourThatItsMessagesMayTake() {
    mesh(1, 10);
    assertThat(relieveBridge(Map.of())).isEmpty();

    edges.clear();
    mesh(2, 10);
    assertThat(
            relieveBridge(
                Map.of(
                    URI.create("http://c:2"),
                    health(50, 50, 0),
                    URI.create("ssl://c:3"),
                    health(45, 45, 0))))
        .extracting(Plan::goal)
        .containsExactly("by way of b", "to c at http://c:2");
  }

  @Test
  void aBridgeComesBackWhenItHasRecoveredOrTheDetourIsGone() {
    bridge("a", "b", 10, 2);
    assertThat(new BridgePlanner(graph(), "a", "to_c", "c").restore(health(20, 1500, 0)))
        .isNotNull();

    bridge("b", "c", 10, 2);
    assertThat(new BridgePlanner(graph(), "a", "to_c", "c").restore(health(20, 1500, 0))).isNull();
    assertThat(new BridgePlanner(graph(), "a", "to_c", "c").restore(health(20, 20, 0))).isNotNull();
    assertThat(graph().hopsFrom("c")).isEqualTo(Map.of("c", 0, "b", 1, "a", 2));
  }

  private List<Plan> relieveBridge(Map<URI, LinkMonitor> spares) {
    return new BridgePlanner(graph(), "a", "to_c", "c")
        .relieve(health(20, 1500, 0), new TreeMap<>(spares), 2, action -> null);
  }

  private void mesh(int reach, double millis) {
    Stream.of("ab", "ba", "ac", "ca", "bc", "cb")
        .forEach(pair -> bridge(pair.substring(0, 1), pair.substring(1), millis, reach));
  }

  private void bridge(String from, String to, double millis, int reach) {
    edges
        .computeIfAbsent(from, unused -> new ArrayList<>())
        .add(new BridgeEdge(from, to, millis, reach, true, false));
  }

  private Topology graph() {
    return new Topology(
        Stream.of("a", "b", "c")
            .map(
                name ->
                    new BrokerNode(
                        name,
                        name,
                        loads.getOrDefault(name, 0.0),
                        batteries.getOrDefault(name, Double.NaN),
                        0,
                        100,
                        edges.getOrDefault(name, List.of()),
                        doors.getOrDefault(name, Map.of())))
            .toList());
  }

  private ClientPlanner clients() {
    return new ClientPlanner(FLEET, graph(), graph().node("a"));
  }

  private static MovableClient movableClient(String name, LinkMonitor health, String... queues) {
    ClientTraits traits = new ClientTraits();
    traits.consumes = true;
    traits.queues.addAll(List.of(queues));
    return new MovableClient(name, "", "tcp", health, traits, node -> null);
  }

  /** One period at the first round trip, and many at the second. */
  private static LinkMonitor health(long firstMillis, long thenMillis, double bytesPerSecond) {
    AtomicLong clock = new AtomicLong();
    DelaySampler delays = new DelaySampler(clock::get);
    LinkMonitor monitor = new LinkMonitor();
    for (int period = 0; period < 100; period++) {
      delays.startProbe();
      clock.addAndGet(MILLISECONDS.toNanos(period == 0 ? firstMillis : thenMillis));
      delays.answered();
      monitor.read(
          delays, new DelayFactors(1, 0, bytesPerSecond, 1), ConnectionLimit.USUAL, clock.get());
    }
    return monitor;
  }
}
