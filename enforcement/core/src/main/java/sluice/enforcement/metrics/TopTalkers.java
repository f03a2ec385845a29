package sluice.enforcement.metrics;

import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Keeps the traffic volumes of the busiest destinations, clients or classes. Not thread-safe. */
final class TopTalkers<K> {
  /** At twice this many, the quieter half is forgotten. */
  static final int KEPT = 1000;

  private final Map<List<?>, TrafficVolume<K>> volumes = new HashMap<>();
  private final Function<K, Object> keyOf;

  TopTalkers(Function<K, Object> keyOf) {
    this.keyOf = keyOf;
  }

  TrafficVolume<K> of(JvmRole side, K subject) {
    List<?> key = Arrays.asList(side, keyOf.apply(subject));
    if (volumes.size() >= 2 * KEPT && !volumes.containsKey(key)) {
      volumes.values().retainAll(busiestFirst().limit(KEPT).collect(Collectors.toSet()));
    }
    return volumes.computeIfAbsent(key, unused -> new TrafficVolume<>(side, subject));
  }

  void clear() {
    volumes.clear();
  }

  /** Copies, busiest first. */
  List<TrafficVolume<K>> read() {
    return busiestFirst().map(TrafficVolume::copy).collect(Collectors.toList());
  }

  private Stream<TrafficVolume<K>> busiestFirst() {
    return volumes.values().stream()
        .sorted(Comparator.comparingLong(volume -> -volume.sent - volume.delivered));
  }
}
