package sluice.agent.predict.broker;

import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import sluice.agent.predict.result.Outcome;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;
import sluice.policy.model.Link;
import sluice.policy.model.Traffic;
import sluice.policy.resolve.Decision;

/** One run of a scenario, on a broker reduced to its backlogs. */
final class Simulation {
  /** Of a run. The first is the warm-up. */
  static final int PARTS = 5;

  private final Scenario scenario;
  private final Machine machine;
  private final Map<String, Wire> wires = new HashMap<>();
  private final Map<List<?>, Backlog> backlogs = new HashMap<>();
  private final List<Score> scores = new ArrayList<>();

  Simulation(Scenario scenario, double load, long seed) {
    this.scenario = scenario;
    this.machine = new Machine(scenario);
    scenario.lines.forEach((name, rate) -> wires.put(name, new Wire(rate)));
    SplittableRandom random = new SplittableRandom(seed);
    for (Traffic traffic : scenario.classes) {
      Score score = new Score(traffic, load, machine.clock);
      scores.add(score);
      List<Backlog> targets =
          traffic.consumers.stream()
              .map(client -> subscribe(traffic, client))
              .distinct()
              .collect(toList());
      new Feed(machine, score, targets, random.split()).start();
    }
  }

  List<Outcome> run(long nanos) {
    machine.clock.runUntil(nanos / PARTS);
    scores.forEach(Score::begin);
    for (int part = 2; part <= PARTS; part++) {
      machine.clock.runUntil(nanos * part / PARTS);
      scores.forEach(Score::endPart);
    }
    double allBytes = scores.stream().mapToDouble(Score::bytes).sum();
    return scores.stream().map(score -> score.outcome(allBytes)).collect(toList());
  }

  /** A queue has one backlog, and a topic one for each subscriber. */
  private Backlog subscribe(Traffic traffic, Client client) {
    Client owner = traffic.address.isQueue() ? Client.UNKNOWN : client;
    Backlog backlog =
        backlogs.computeIfAbsent(
            Arrays.asList(traffic.address, owner.key),
            unused -> new Backlog(machine, traffic.address, owner));
    Link link =
        new Decision(scenario.policy, scenario.node, Operation.SUBSCRIBE, client, traffic.address)
            .link();
    List<Wire> way = new ArrayList<>();
    wires.forEach(
        (name, wire) -> {
          if (name.equals(Scenario.WHOLE) || (link != null && link.name.equals(name))) {
            way.add(wire);
          }
        });
    backlog.attend(client, way);
    return backlog;
  }
}
