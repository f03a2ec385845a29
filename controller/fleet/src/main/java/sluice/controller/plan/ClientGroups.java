package sluice.controller.plan;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Groups the clients that share a queue. They move together, since the queue's messages would
 * otherwise still pass through the old broker.
 */
final class ClientGroups {
  private ClientGroups() {}

  /** Returns the groups, the busiest first. */
  static List<List<MovableClient>> of(List<MovableClient> clients) {
    Map<String, List<MovableClient>> byQueue = new HashMap<>();
    clients.forEach(
        client ->
            client.traits.queues.forEach(
                queue -> byQueue.computeIfAbsent(queue, unused -> new ArrayList<>()).add(client)));
    Set<MovableClient> placed = new HashSet<>();
    List<List<MovableClient>> groups = new ArrayList<>();
    for (MovableClient first : clients) {
      if (placed.add(first)) {
        List<MovableClient> group = new ArrayList<>(Collections.singletonList(first));
        for (int i = 0; i < group.size(); i++) {
          group.get(i).traits.queues.stream()
              .map(byQueue::remove)
              .filter(Objects::nonNull)
              .flatMap(List::stream)
              .filter(placed::add)
              .forEach(group::add);
        }
        groups.add(group);
      }
    }
    groups.sort(Comparator.comparingDouble(group -> -bytesPerSecond(group)));
    return groups;
  }

  static double bytesPerSecond(List<MovableClient> group) {
    return group.stream().mapToDouble(client -> client.health.bytesPerSecond()).sum();
  }
}
