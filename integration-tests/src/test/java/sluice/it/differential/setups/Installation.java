package sluice.it.differential.setups;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import sluice.it.differential.Treatment;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;

/** The running JVMs of a set-up, with or without the agent. */
final class Installation {
  private static final String POLICY =
      Treatment.POLICY
          + """
            - {when: {topic: "*.*.*.*.*.*.burst"}, limit: {rate: 1000/s, per: destination}}
          """;

  private final SetUp setUp;
  private final Agent agent;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private final List<Node> nodes = new ArrayList<>();
  private final List<Jvm> jvms = new ArrayList<>();
  private SpringApplication application;

  Installation(SetUp setUp, Agent agent) {
    this.setUp = setUp;
    this.agent = agent;
  }

  void start() throws Exception {
    if (setUp.isShipped()) {
      Distribution distribution = own(new Distribution(Matrix.storeFolder()));
      jvms.add(distribution.start(setUp.isArtemis(), agent, POLICY));
      nodes.add(new Node(distribution::url));
      own(nodes.get(0).connections);
    } else if (setUp.isSpring()) {
      Broker broker = broker("a", Agent.NONE);
      start(broker);
      application = own(new SpringApplication(setUp, broker, agent));
      jvms.add(application.jvm);
    } else if (setUp.isArtemis()) {
      startArtemis();
    } else {
      startClassic();
    }
  }

  Verdict run(Scenario scenario) throws Exception {
    return application != null
        ? application.run(scenario)
        : new ScenarioRun(scenario, nodes, threads).judge(agent.order());
  }

  List<String> output() {
    return jvms.stream().flatMap(jvm -> jvm.output().stream()).toList();
  }

  void close() throws Exception {
    threads.shutdownNow();
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }

  private void startClassic() throws Exception {
    Broker first = broker("a", agent);
    switch (setUp) {
      case CLASSIC_SINGLE -> start(first);
      case CLASSIC_JDBC -> start(first.with("store-kind", "jdbc"));
      case CLASSIC_MKAHADB -> start(first.with("store-kind", "mkahadb"));
      default ->
          startNetwork(first, broker("b", setUp == SetUp.CLASSIC_AUDITED ? Agent.NONE : agent));
    }
  }

  private void startNetwork(Broker first, Broker second) throws Exception {
    if (setUp == SetUp.CLASSIC_RECONNECTING) {
      // The far broker must have let the old connection go before the new one comes.
      first.with(
          "own-bridges", "static:(failover:(" + second.url() + ")?initialReconnectDelay=1000)");
    } else {
      first.with(
          "network",
          "static:(" + second.url() + ")?initialReconnectDelay=100&maxReconnectDelay=100");
    }
    if (setUp.reach == SetUp.Reach.BOTH_WAYS) {
      first.with("duplex", true);
    }
    if (setUp == SetUp.CLASSIC_AUDITED || setUp == SetUp.CLASSIC_AUDITED_DUPLEX) {
      first.with("audited", true);
      second.with("audited", true);
    }
    start(first, second);
  }

  private void startArtemis() throws Exception {
    Broker first = broker("a", agent);
    if (setUp == SetUp.ARTEMIS_SINGLE) {
      start(first);
      return;
    }
    Broker second = broker("b", agent);
    switch (setUp) {
      case ARTEMIS_CLUSTER -> {
        first.with("self", first.url()).with("peers", "b=" + second.url());
        second.with("self", second.url()).with("peers", "a=" + first.url());
      }
      case ARTEMIS_FEDERATION -> second.with("other", first.url()).with("link", "federation");
      case ARTEMIS_MIRROR -> first.with("other", second.url()).with("link", "mirror");
      default -> first.with("other", second.url());
    }
    start(first, second);
  }

  private Broker broker(String name, Agent inside) throws IOException {
    Broker broker =
        own(Matrix.broker())
            .listen("amqp")
            .with("name", name)
            .with("persistent", true)
            .with("extension", setUp.isArtemis() ? "ArtemisSetUps" : "ClassicSetUps");
    if (setUp.isArtemis()) {
      broker.with("families", true);
    }
    inside.install(broker.policyFile(), POLICY).forEach(broker::withFlag);
    return broker;
  }

  private void start(Broker... brokers) throws Exception {
    for (Broker broker : brokers) {
      jvms.add(broker.launch());
    }
    for (Broker broker : brokers) {
      broker.jvm().awaitLine("host: ready", 0);
      Node node = new Node(broker);
      nodes.add(node);
      own(node.connections);
    }
  }

  private <T extends AutoCloseable> T own(T thing) {
    opened.push(thing);
    return thing;
  }
}
