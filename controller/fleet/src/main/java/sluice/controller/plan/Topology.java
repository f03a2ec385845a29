package sluice.controller.plan;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The graph of a fleet: the brokers that have reported lately, and the bridges between them. Plans
 * are evaluated on it. Immutable.
 */
public final class Topology {
  /** The most bridges in a route. */
  public static final int LONGEST = 8;

  private static final double LEAST_SPREAD_MILLIS = 200;
  private static final double LONGEST_SPREAD_MILLIS = 10_000;

  private final Map<String, BrokerNode> nodes = new TreeMap<>();
  private final List<BridgeEdge> edges = new ArrayList<>();

  public Topology(Collection<BrokerNode> heard) {
    heard.forEach(node -> nodes.put(node.name, node));
    for (BrokerNode node : heard) {
      for (BridgeEdge edge : node.edges) {
        if (nodes.containsKey(edge.to)) {
          edges.add(edge);
          if (edge.duplex) {
            edges.add(
                new BridgeEdge(
                    edge.to, edge.from, edge.roundTripMillis, edge.reach, edge.proven, true));
          }
        }
      }
    }
  }

  public Collection<BrokerNode> nodes() {
    return Collections.unmodifiableCollection(nodes.values());
  }

  public @Nullable BrokerNode node(String name) {
    return nodes.get(name);
  }

  /** A generous bound on the time in which news from one broker has reached all. */
  public long spreadMillis() {
    double slowest = edges.stream().mapToDouble(edge -> edge.roundTripMillis).max().orElse(0);
    return (long)
        Math.min(
            LONGEST_SPREAD_MILLIS,
            LEAST_SPREAD_MILLIS + slowest * Math.min(LONGEST, nodes.size() - 1));
  }

  /** The fewest bridges from a broker to each that it is joined to, in either direction. */
  public Map<String, Integer> hopsFrom(String start) {
    Map<String, Integer> hops = new HashMap<>();
    hops.put(start, 0);
    for (int step = 0, before = 0; hops.size() > before; step++) {
      before = hops.size();
      for (BridgeEdge edge : edges) {
        if (hops.getOrDefault(edge.from, -1) == step) {
          hops.putIfAbsent(edge.to, step + 1);
        }
        if (hops.getOrDefault(edge.to, -1) == step) {
          hops.putIfAbsent(edge.from, step + 1);
        }
      }
    }
    return hops;
  }

  /**
   * The quickest path from a broker to each that it reaches, or with {@code against}, to it from
   * each that reaches it.
   *
   * @param crossed the bridges that a message has behind it already
   */
  Map<String, BridgePath> bridgePaths(
      String start, boolean against, int crossed, Predicate<BridgeEdge> usable) {
    Map<String, BridgePath> best = new HashMap<>();
    Map<String, BridgePath> frontier = Collections.singletonMap(start, BridgePath.NONE);
    for (int hops = 1; hops <= LONGEST && !frontier.isEmpty(); hops++) {
      Map<String, BridgePath> next = new HashMap<>();
      for (BridgeEdge edge : edges) {
        BridgePath before = frontier.get(against ? edge.to : edge.from);
        String end = against ? edge.from : edge.to;
        if (before != null
            && !end.equals(start)
            && usable.test(edge)
            && Math.min(before.reach, edge.reach) >= crossed + hops) {
          next.merge(end, before.then(edge), BridgePath::quicker);
        }
      }
      next.forEach((end, path) -> best.merge(end, path, BridgePath::quicker));
      frontier = next;
    }
    return best;
  }
}
