package sluice.agent.simulator.broker;

import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import sluice.agent.simulator.result.PredictedOutcome;
import sluice.policy.model.Link;
import sluice.policy.model.TrafficDescription;
import sluice.policy.resolve.PolicyResolver;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** One run of the simulator at one load. The broker is reduced to its queues and subscriptions. */
final class Simulation {
  /** How many equal parts a run has. The first is the warm-up. */
  static final int PARTS = 5;

  private final Scenario scenario;
  private final SimulatedAgent agent;
  private final Map<String, SimulatedLink> links = new HashMap<>();
  private final Map<List<?>, SimulatedQueue> queues = new HashMap<>();
  private final List<TrafficStatistics> statistics = new ArrayList<>();

  Simulation(Scenario scenario, double load, long seed) {
    this.scenario = scenario;
    this.agent = new SimulatedAgent(scenario);
    scenario.linkRates.forEach((name, rate) -> links.put(name, new SimulatedLink(rate)));
    SplittableRandom random = new SplittableRandom(seed);
    for (TrafficDescription traffic : scenario.classes) {
      TrafficStatistics trafficStatistics = new TrafficStatistics(traffic, load, agent.clock);
      statistics.add(trafficStatistics);
      List<SimulatedQueue> targets =
          traffic.consumers.stream()
              .map(client -> subscribe(traffic, client))
              .distinct()
              .collect(toList());
      new SimulatedProducers(agent, trafficStatistics, targets, random.split()).start();
    }
  }

  List<PredictedOutcome> run(long nanos) {
    agent.clock.runUntil(nanos / PARTS);
    statistics.forEach(TrafficStatistics::begin);
    for (int part = 2; part <= PARTS; part++) {
      agent.clock.runUntil(nanos * part / PARTS);
      statistics.forEach(TrafficStatistics::endPart);
    }
    double allBytes = statistics.stream().mapToDouble(TrafficStatistics::bytes).sum();
    return statistics.stream()
        .map(trafficStatistics -> trafficStatistics.outcome(allBytes))
        .collect(toList());
  }

  /**
   * Adds a consumer and returns its backlog. A queue has one backlog, and a topic one for each
   * subscriber.
   */
  private SimulatedQueue subscribe(TrafficDescription traffic, Client client) {
    Client owner = traffic.address.isQueue() ? Client.UNKNOWN : client;
    SimulatedQueue queue =
        queues.computeIfAbsent(
            Arrays.asList(traffic.address, owner.key),
            unused -> new SimulatedQueue(agent, traffic.address, owner));
    Link link =
        new PolicyResolver(
                scenario.policy, scenario.node, Operation.SUBSCRIBE, client, traffic.address)
            .link();
    List<SimulatedLink> path = new ArrayList<>();
    links.forEach(
        (name, simulatedLink) -> {
          if (name.equals(Scenario.SHARED_LINK) || (link != null && link.name.equals(name))) {
            path.add(simulatedLink);
          }
        });
    queue.addConsumer(client, path);
    return queue;
  }
}
