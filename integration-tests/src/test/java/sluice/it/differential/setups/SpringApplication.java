package sluice.it.differential.setups;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;
import sluice.testbed.Threads;

/** A JVM that runs scenarios itself, so that the agent can be in the client. */
public final class SpringApplication implements AutoCloseable {
  /** No lease ends in time to make up for a permit that was never given back. */
  private static final String POLICY =
      """
      capacity: {send: 1500 KB/s, handlers: 4}
      policies:
        - {lease: 24 h}
        - {when: {selector: "grade = 0"}, importance: low}
        - {when: {selector: "grade = 2"}, importance: high}
        - {when: {destination: "*.priority.>"}, importance: jms-priority, precedence: 1}
        - {when: {destination: "*.*.fair.>"}, limit: {concurrent: 1, per: destination}}
        - {when: {destination: "*.*.*.*.rate.>"}, limit: {rate: 50/s, per: destination}}
        - {when: {destination: "*.*.*.*.bandwidth.>"}, limit: {bandwidth: 50 KB/s, per: client}}
        - when: {destination: "*.*.*.*.intake.>", operation: publish}
          limit: {rate: 100/s, per: destination}
      """;

  private static final ObjectMapper JSON = new ObjectMapper();

  final Jvm jvm;

  SpringApplication(SetUp setUp, Broker broker, Agent agent) throws IOException {
    List<String> arguments = new ArrayList<>(agent.install(broker.policyFile(), POLICY));
    Collections.addAll(
        arguments,
        "-XX:TieredStopAtLevel=1",
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
        "-Dactivemq.artemis.client.global.thread.pool.max.size=-1",
        "-Dsluice.programs.stall=" + ScenarioRun.STALL_SECONDS,
        "-cp",
        System.getProperty("java.class.path"),
        SpringApplication.class.getName(),
        setUp.name(),
        broker.url(),
        broker.url("amqp"),
        // An application sorts nothing.
        (agent.order() == Order.ANY ? Order.ANY : Order.STOCK).name());
    jvm = new Jvm(Matrix.java() >= 17 ? Matrix.javaHome(Matrix.java()) : Jvm.ownHome(), arguments);
  }

  Verdict run(Scenario scenario) throws IOException {
    synchronized (this) {
      jvm.sendLine(String.valueOf(scenario.seed()));
    }
    String label = label(scenario.seed());
    String line =
        await()
            .atMost(10, MINUTES)
            .until(
                () -> jvm.output().stream().filter(each -> each.startsWith(label)).findFirst(),
                Optional::isPresent)
            .orElseThrow();
    return JSON.readValue(line.substring(label.length()), Verdict.class);
  }

  @Override
  public void close() {
    jvm.close();
  }

  /**
   * Takes the set-up, the broker's two URLs and the order to check. Answers each seed in its input
   * with a verdict.
   */
  public static void main(String[] arguments) throws IOException {
    SetUp setUp = SetUp.valueOf(arguments[0]);
    Order order = Order.valueOf(arguments[3]);
    List<Node> nodes = List.of(new Node(scheme -> arguments[scheme.equals("amqp") ? 2 : 1]));
    ExecutorService threads = Executors.newCachedThreadPool();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      long seed = Long.parseLong(line);
      Threads.start(
          "scenario",
          () -> {
            Verdict verdict =
                new ScenarioRun(Scenarios.of(setUp, seed), nodes, threads).judge(order);
            System.out.println(label(seed) + JSON.writeValueAsString(verdict));
          });
    }
    System.exit(0);
  }

  private static String label(long seed) {
    return "verdict " + seed + " ";
  }
}
