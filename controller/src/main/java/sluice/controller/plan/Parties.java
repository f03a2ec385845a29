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
 * Clients that share a queue. They move together, since the queue's messages would otherwise still
 * pass the old broker.
 */
final class Parties {
  private Parties() {}

  /** The busiest first. */
  static List<List<Guest>> of(List<Guest> guests) {
    Map<String, List<Guest>> byQueue = new HashMap<>();
    guests.forEach(
        guest ->
            guest.habits.queues.forEach(
                queue -> byQueue.computeIfAbsent(queue, unused -> new ArrayList<>()).add(guest)));
    Set<Guest> placed = new HashSet<>();
    List<List<Guest>> parties = new ArrayList<>();
    for (Guest first : guests) {
      if (placed.add(first)) {
        List<Guest> party = new ArrayList<>(Collections.singletonList(first));
        for (int i = 0; i < party.size(); i++) {
          party.get(i).habits.queues.stream()
              .map(byQueue::remove)
              .filter(Objects::nonNull)
              .flatMap(List::stream)
              .filter(placed::add)
              .forEach(party::add);
        }
        parties.add(party);
      }
    }
    parties.sort(Comparator.comparingDouble(party -> -bytesPerSecond(party)));
    return parties;
  }

  static double bytesPerSecond(List<Guest> party) {
    return party.stream().mapToDouble(guest -> guest.health.bytesPerSecond()).sum();
  }
}
