package sluice.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.BiPredicate;

/**
 * Brokers named b0, b1 and so on, in a Classic network or an Artemis cluster. The others reach each
 * through a {@link Relay}.
 */
public final class Cluster implements AutoCloseable {
  /** A value of {@code bridge} that matches the links between them. */
  public static final String BRIDGES = "[field, to_*]";

  private final BrokerKind kind;
  private final List<Broker> brokers;
  private final List<Relay> relays = new ArrayList<>();

  private Cluster(BrokerKind kind, List<Broker> brokers, BiPredicate<Integer, Integer> linked)
      throws IOException {
    this.kind = kind;
    this.brokers = brokers;
    for (Broker broker : brokers) {
      relays.add(Relay.toStartingBroker(broker.port("tcp")));
    }
    for (int from = 0; from < brokers.size(); from++) {
      StringJoiner peers = new StringJoiner(" ");
      for (int to = 0; to < brokers.size(); to++) {
        if (linked.test(from, to)) {
          peers.add("b" + to + "=" + wayTo(to).url("tcp"));
        }
      }
      Broker broker =
          broker(from)
              .with("name", "b" + from)
              .with("self", wayTo(from).url("tcp"))
              .with("extension", kind.isArtemis() ? "ArtemisLinks" : "ClassicOperations");
      if (peers.length() > 0) {
        broker.with("peers", peers);
      }
    }
  }

  /** Each has a link to every other. */
  public static Cluster mesh(BrokerKind kind, List<Broker> brokers) throws IOException {
    return new Cluster(kind, brokers, (from, to) -> !from.equals(to));
  }

  /** Messages go from each to the next. Classic's links are one-way. */
  public static Cluster chain(BrokerKind kind, List<Broker> brokers) throws IOException {
    if (brokers.size() > 2) {
      brokers.forEach(broker -> broker.with("chain", true));
    }
    return new Cluster(
        kind,
        brokers,
        (from, to) ->
            to == from + 1 || (kind.isArtemis() && to == from - 1 && from == brokers.size() - 1));
  }

  public Broker broker(int number) {
    return brokers.get(number);
  }

  public List<Broker> brokers() {
    return brokers;
  }

  public Relay wayTo(int number) {
    return relays.get(number);
  }

  /** The {@code fleet} section of a policy file that lists all brokers, and nothing else. */
  public String fleet() {
    StringJoiner all = new StringJoiner(", ", "fleet: {brokers: {", "}}\n");
    for (int number = 0; number < brokers.size(); number++) {
      all.add("b" + number + ": '" + wayTo(number).url("tcp") + "'");
    }
    return all.toString();
  }

  /** Gives every broker the agent, under its own name. */
  public Cluster withPolicy(String yaml) throws IOException {
    for (int number = 0; number < brokers.size(); number++) {
      withPolicy(number, yaml);
    }
    return this;
  }

  public Cluster withPolicy(int number, String yaml) throws IOException {
    Broker broker = broker(number);
    Files.write(broker.policyFile(), yaml.getBytes(UTF_8));
    broker.withoutAgent().withAgent("policy=" + broker.policyFile() + ",name=b" + number);
    return this;
  }

  public Cluster start() throws Exception {
    for (Broker broker : brokers) {
      broker.launch();
    }
    for (Broker broker : brokers) {
      broker.jvm().awaitLine("host: ready", 0);
    }
    return this;
  }

  /** Waits until that broker knows of so many consumers of the queue, its links' included. */
  public void awaitConsumers(int number, String queue, int consumers)
      throws IOException, InterruptedException {
    long deadline = System.nanoTime() + SECONDS.toNanos(60);
    String question = "consumers " + (kind.isArtemis() ? "" : "queue://") + queue;
    while (broker(number).command(question) < consumers) {
      if (System.nanoTime() > deadline) {
        throw new IOException("b" + number + " does not know of the consumers of " + queue);
      }
      MILLISECONDS.sleep(50);
    }
  }

  @Override
  public void close() throws IOException {
    for (Broker broker : brokers) {
      broker.close();
    }
    for (Relay relay : relays) {
      relay.close();
    }
  }
}
