package sluice.testbed.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;
import sluice.testbed.Relay;
import sluice.testbed.Reports;

/**
 * Three brokers with the agent, {@code a}, {@code b} and {@code c}, each joined to each. Clients
 * and bridges go through relays, and the agents meet at {@code b}.
 */
public final class Field implements AutoCloseable {
  public static final List<String> NAMES =
      Collections.unmodifiableList(Arrays.asList("a", "b", "c"));

  /** The fleet key that has a broker read its charge from its dial. */
  public static final String BATTERY = "battery: {bean: 'testbed:type=Dial', attribute: Value}";

  static final String TRUSTING = "trustAll=true&verifyHost=false";
  private static final long PATIENCE_NANOS = SECONDS.toNanos(60);

  public final BrokerKind kind;
  private final Map<String, Broker> brokers = new LinkedHashMap<>();
  private final Map<String, Integer> reportPorts = new HashMap<>();
  private final Map<String, Relay> relays = new HashMap<>();
  private final String second;
  private final Map<String, String> inForce = new HashMap<>();

  /** Something that is waited for. */
  public interface Condition {
    boolean holds() throws Exception;
  }

  /**
   * Takes what makes an unstarted broker, and the scheme of a second connector of {@code c}: {@code
   * http}, {@code ssl} on Artemis, or none. With one, the bridge {@code to_c} of {@code a} is
   * duplex on Classic, and a core bridge beside the cluster on Artemis.
   */
  public Field(BrokerKind kind, Callable<Broker> unstarted, String second) throws Exception {
    this.kind = kind;
    this.second = second;
    for (String name : NAMES) {
      Broker broker = unstarted.call().with("name", name).with("persistent", true);
      brokers.put(name, broker);
      reportPorts.put(name, Broker.freePort());
      relays.put(name, Relay.toStartingBroker(broker.port("tcp")));
      for (String from : NAMES) {
        relays.put(from + name, Relay.toStartingBroker(broker.port("tcp")));
      }
    }
    if (second.equals("ssl")) {
      broker("c").with("keys", makeKeys(broker("c").policyFile().resolveSibling("keys.p12")));
    }
    if (!second.isEmpty()) {
      broker("a").with("duplex-to", "c").with("core-bridge-to", door("c").url("tcp"));
      relays.put("second", new Relay(broker("c").listen(second).port(second)));
    }
  }

  public Field start() throws Exception {
    for (String name : NAMES) {
      Broker broker =
          broker(name)
              .with("self", bridge(name, name).url("tcp"))
              .with(
                  "peers",
                  NAMES.stream()
                      .filter(other -> opensBridge(name, other))
                      .map(other -> other + "=" + bridge(name, other).url("tcp"))
                      .collect(Collectors.joining(" ")));
      write(name, file(name, "", ""));
      broker.withAgent("policy=" + broker.policyFile() + ",name=" + name).launch();
    }
    for (Broker broker : brokers.values()) {
      broker.jvm().awaitLine("host: ready", 0);
    }
    awaitCalm();
    return this;
  }

  public Broker broker(String name) {
    return requireNonNull(brokers.get(name));
  }

  public Collection<Broker> brokers() {
    return brokers.values();
  }

  /** The way to the address that the file lists for a broker. */
  public Relay door(String name) {
    return requireNonNull(relays.get(name));
  }

  /** The way to {@code c}'s second connector. */
  public Relay secondDoor() {
    return requireNonNull(relays.get("second"));
  }

  /** On Artemis, all bridges to one broker share a relay. */
  public Relay bridge(String from, String to) {
    return requireNonNull(relays.get((kind.isArtemis() ? to : from) + to));
  }

  /** For a client that reconnects, and that would let its application see a repeat. */
  public String mobileUrl(Relay relay) {
    return kind.isArtemis()
        ? relay.url("core") + "?reconnectAttempts=20&retryInterval=50"
        : "failover:("
            + relay.url("tcp")
            + ")?jms.checkForDuplicates=false&maxReconnectAttempts=20";
  }

  /** Gives one broker a file with further top-level keys, and further keys of {@code fleet}. */
  public void configure(String name, String keys, String fleetKeys)
      throws IOException, InterruptedException {
    String text = file(name, keys, fleetKeys);
    if (!text.equals(inForce.put(name, text))) {
      broker(name).reload(text);
    }
  }

  /** Mends every relay and takes back every setting. */
  public void reset() throws Exception {
    relays.values().forEach(Relay::mend);
    for (String name : NAMES) {
      configure(name, "", "");
    }
    awaitCalm();
  }

  public int reportPort(String name) {
    return requireNonNull(reportPorts.get(name));
  }

  /** The live report of one broker. */
  public JsonNode report(String name) throws IOException {
    return Reports.parse(Reports.get(reportPort(name), "/data.json")).path("runs").path(0);
  }

  /**
   * The rows of one of the fleet's tables that have these values, given as key and value in turn.
   */
  public List<JsonNode> rows(String name, String table, String... wanted) throws IOException {
    List<JsonNode> rows = new ArrayList<>();
    report(name).path("fleet").path(table).forEach(rows::add);
    rows.removeIf(
        row ->
            IntStream.range(0, wanted.length / 2)
                .anyMatch(i -> !row.path(wanted[2 * i]).asText().matches(wanted[2 * i + 1])));
    return rows;
  }

  /** Waits for such a row, and returns it. */
  public JsonNode await(String name, String table, String... wanted) throws Exception {
    List<JsonNode> found = new ArrayList<>();
    await(
        table + " of " + name + " with " + Arrays.toString(wanted),
        () -> found.addAll(rows(name, table, wanted)));
    return found.get(0);
  }

  /** Throws with what the brokers know if it does not come true. */
  public void await(String what, Condition condition) throws Exception {
    await(() -> what, condition);
  }

  void await(Supplier<String> what, Condition condition) throws Exception {
    for (long start = System.nanoTime(); !holds(condition); MILLISECONDS.sleep(100)) {
      if (System.nanoTime() - start > PATIENCE_NANOS) {
        StringBuilder known = new StringBuilder("no " + what.get());
        for (String name : NAMES) {
          known
              .append("\n")
              .append(name)
              .append(": ")
              .append(report(name).path("fleet"))
              .append("\n")
              .append(String.join("\n", broker(name).jvm().output()));
        }
        throw new IllegalStateException(known.toString());
      }
    }
  }

  /** The messages that all three have in a queue. */
  public long count(String queue) throws IOException, InterruptedException {
    long count = 0;
    for (Broker broker : brokers.values()) {
      count += broker.count(queue);
    }
    return count;
  }

  @Override
  public void close() throws IOException {
    for (Broker broker : brokers.values()) {
      broker.close();
    }
    for (Relay relay : relays.values()) {
      relay.close();
    }
  }

  private static boolean holds(Condition condition) throws Exception {
    try {
      return condition.holds();
    } catch (ConnectException notServedYet) {
      return false;
    }
  }

  private boolean opensBridge(String from, String to) {
    return !from.equals(to)
        && !(!second.isEmpty() && !kind.isArtemis() && (from + to).equals("ca"));
  }

  /** Until each hears of all bridges, and none of them is under alarm. */
  private void awaitCalm() throws Exception {
    for (String name : NAMES) {
      await(
          "whole network at " + name,
          () ->
              hearsOfAllBridges(name)
                  && rows(name, "connections", "type", "bridge", "alarm", ".+").isEmpty());
    }
  }

  private boolean hearsOfAllBridges(String name) throws IOException {
    for (String from : NAMES) {
      for (String to : NAMES) {
        if (opensBridge(from, to)
            && rows(name, "brokers", "name", from, "bridges", "(.*, )?" + to + " .*").isEmpty()) {
          return false;
        }
      }
    }
    return true;
  }

  private void write(String name, String text) throws IOException {
    inForce.put(name, text);
    Files.write(broker(name).policyFile(), text.getBytes(UTF_8));
  }

  private static Path makeKeys(Path store) throws IOException, InterruptedException {
    String keytool = Jvm.ownHome().resolve("bin").resolve("keytool").toString();
    Process tool =
        new ProcessBuilder(
                keytool,
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=testbed",
                "-storepass",
                "testbed",
                "-keystore",
                store.toString())
            .start();
    if (tool.waitFor() != 0) {
      throw new IOException("keytool failed");
    }
    return store;
  }

  /** With a second connector, the address of {@code c} is the one that {@code a}'s bridge has. */
  private String file(String name, String keys, String fleetKeys) {
    String c =
        !second.isEmpty()
            ? "["
                + (kind.isArtemis() ? door("c") : bridge("a", "c")).url("tcp")
                + ", '"
                + secondDoor().url(second)
                + (second.equals("ssl") ? "?" + TRUSTING : "")
                + "']"
            : door("c").url("tcp");
    return String.join(
        "\n",
        "report: {http: " + reportPort(name) + ", directory: logs, interval: 1 s}",
        keys,
        "fleet:",
        "  control: " + broker("b").url(),
        "  period: 200 ms",
        "  cool-down: 5 s",
        "  limits: {round-trip: 150 ms}",
        "  brokers:",
        "    a: " + door("a").url("tcp"),
        "    b: " + door("b").url("tcp"),
        "    c: " + c,
        fleetKeys.replaceAll("(?m)^", "  "));
  }
}
