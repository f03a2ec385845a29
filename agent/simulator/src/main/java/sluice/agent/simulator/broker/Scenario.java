package sluice.agent.simulator.broker;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.agent.simulator.result.PredictedOutcome;
import sluice.agent.text.NumberFormats;
import sluice.policy.model.FairShare;
import sluice.policy.model.Mode;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.Rate;
import sluice.policy.model.TrafficDescription;
import sluice.spi.host.Printable;

/**
 * The input of a simulation: a policy file, the traffic, and the rates of the network links that
 * carry it.
 */
public final class Scenario {
  /**
   * The name of the link that all consumers share. Any other has the name of a link in the policy
   * file.
   */
  public static final String SHARED_LINK = "";

  /**
   * A queue may offer a message to each consumer in vain. This many offers cost as much as one
   * delivery.
   */
  private static final double OFFERS_PER_DELIVERY = 40;

  private static final int FEW_MESSAGES = 20;

  final PolicySnapshot policy;
  final List<TrafficDescription> classes;
  final String node;
  final Set<String> holding;

  /** Each link's real rate in bytes a second, by name. */
  final Map<String, Double> linkRates;

  private final PolicySnapshot file;

  /**
   * Creates a scenario in which the policies that the file only observes are enforced too.
   *
   * @param holding the conditions that hold throughout
   * @param linkRates the real rates of links, where they differ from those in the file
   * @throws IllegalArgumentException if a rate is automatic in the file and is not given here
   */
  public Scenario(
      PolicySnapshot file,
      List<TrafficDescription> classes,
      String node,
      Set<String> holding,
      Map<String, Double> linkRates) {
    this.file = file;
    this.policy = file.withObserved();
    this.classes = classes;
    this.node = node;
    this.holding = holding;
    this.linkRates = new HashMap<>(linkRates);
    assumeLinkRate(SHARED_LINK, policy.capacity.dispatch);
    policy.links.forEach(link -> assumeLinkRate(link.name, link.dispatch));
  }

  /**
   * The messages a second that all consumers together are to get, as a measure of the simulation's
   * work.
   */
  public double deliveriesPerSecond() {
    return classes.stream()
        .mapToDouble(
            each ->
                each.perSecond
                    * Math.max(each.fanOut(), each.consumers.size() / OFFERS_PER_DELIVERY))
        .sum();
  }

  /**
   * Simulates the scenario with every rate of messages multiplied by {@code load}. Returns one
   * outcome for each class of traffic.
   */
  public List<PredictedOutcome> run(double load, long nanos, long seed) {
    return new Simulation(this, load, seed).run(nanos);
  }

  /** The policy file, the lines and the classes of traffic in words, each under a label. */
  public Map<String, String> inputs(String fileName) {
    Map<String, String> inputs = new LinkedHashMap<>();
    inputs.put("policy file", fileName + " (" + file.summary() + ")");

    new TreeMap<>(linkRates)
        .forEach(
            (link, rate) ->
                inputs.put(
                    link.equals(SHARED_LINK) ? "line" : "line of " + Printable.quoted(link),
                    new Rate(Rate.Unit.BYTES, rate, 0).toString()));
    classes.forEach(each -> inputs.put("class " + each.name, describe(each)));
    return inputs;
  }

  /** What the prediction leaves out, or cannot judge. */
  public List<String> notes(double lowestLoad, long nanos) {
    List<String> notes = new ArrayList<>();
    double seconds = (double) nanos / 1e9 * (Simulation.PARTS - 1) / Simulation.PARTS;
    addNote(
        notes,
        "At the lowest load these send too few messages to judge them, or what they do to others; raise --duration: ",
        classes.stream()
            .filter(each -> each.perSecond * lowestLoad * seconds < FEW_MESSAGES)
            .map(each -> each.name));
    if (file.mode == Mode.OFF) {
      notes.add("The file has 'mode: off', so nothing is held back.");
    } else if (file.ifEnforced != null) {
      notes.add("What the file only observes is taken as enforced.");
    }
    addNote(
        notes,
        "These conditions never hold here, unless --condition names them: ",
        policy.conditionsInUse().stream()
            .filter(each -> !SimulatedAgent.followsLoad(each) && !holding.contains(each.name))
            .map(each -> each.name));
    addNote(
        notes,
        "Messages keep their sizes, though these policies shape them: ",
        policy.policies.stream().filter(each -> each.shape != null).map(each -> each.name));
    addNote(
        notes,
        "No delivery fails or is followed to its end, so retry, breaker, limit.in-flight and 'cost: time' do nothing in: ",
        policy.policies.stream().filter(Scenario::needsSettlements).map(each -> each.name));
    addNote(
        notes,
        "Messages have no bodies, so give these fields as properties: ",
        policy.fields.keySet().stream());
    if (!policy.caps.isEmpty()) {
      notes.add("No subscriber is refused.");
    }
    if (policy.capacity.send != null || policy.capacity.handlers > 0) {
      notes.add("Only the broker is simulated, so capacity.send and capacity.handlers do nothing.");
    }
    return notes;
  }

  private static String describe(TrafficDescription traffic) {
    int consumers = traffic.consumers.size();
    return new Rate(Rate.Unit.MESSAGES, traffic.perSecond, 0)
        + (traffic.steady ? " steadily to " : " at random to ")
        + (traffic.address.isQueue() ? "queue " : "topic ")
        + Printable.quoted(traffic.address.name)
        + ", "
        + NumberFormats.bytes((double) traffic.wireBytes)
        + " with headers, "
        + consumers
        + (consumers == 1 ? " consumer" : " consumers")
        + (traffic.workNanos == 0
            ? ""
            : ", " + NumberFormats.duration(traffic.workNanos) + " of work");
  }

  private static boolean needsSettlements(Policy policy) {
    return policy.retry != null
        || policy.breaker != null
        || policy.limitsInFlight()
        || (policy.fair != null && policy.fair.cost == FairShare.Cost.TIME);
  }

  private static void addNote(List<String> notes, String opening, Stream<String> names) {
    String list = names.map(Printable::quoted).collect(joining(", "));
    if (!list.isEmpty()) {
      notes.add(opening + list + ".");
    }
  }

  private void assumeLinkRate(String name, @Nullable Rate stated) {
    if (stated == null || linkRates.containsKey(name)) {
      return;
    }
    if (stated.isAuto()) {
      throw new IllegalArgumentException(
          "The file leaves a rate to be found. Say what the line carries, as in --line "
              + (name.equals(SHARED_LINK) ? "" : name + "=")
              + "1MB/s");
    }
    linkRates.put(name, stated.perSecond);
  }
}
